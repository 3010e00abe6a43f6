schema_id: product
conditions:
  - {kind: url_patterns, params: {allow: [{pathname: /products/*}]}}
map:
  fields:
    - {name: title, css: h1}
    - {name: price, css: .price}
