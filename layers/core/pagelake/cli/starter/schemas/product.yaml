# yaml-language-server: $schema=../.pagelake/schema.schema.json
# A JSON Schema of one record. Its properties become the columns of the table `product`.

name: product
schema:
  type: object
  required: [title, price]  # a record that lacks one of these goes to `rejects`
  properties:
    title: {type: string}
    price: {type: number}   # text such as $1,299.00 is converted
    image: {type: string, format: uri}
    features: {type: array, items: {type: string}}
    sku: {type: string}
