type: object
required: [title, price]
properties:
  title: {type: string}
  price: {type: number}
