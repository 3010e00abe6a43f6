# yaml-language-server: $schema=../schema.schema.json
name: product
schema:
  type: object
  required: [title, price]
  x-key: [sku]
  properties:
    sku: {type: string}
    title: {type: string, minLength: 1}
    price: {type: number, minimum: 0}
    in_stock: {type: boolean}
    image: {type: string, format: uri}
    features: {type: array, items: {type: string}}
