type: object
required: [title, price]
x-key: [sku]
properties:
  title: {type: string}
  price: {type: number}
  category: {type: string}
  sku: {type: string}
