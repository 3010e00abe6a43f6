schema_id: product
conditions:
  - {kind: url_patterns, params: {allow: [{pathname: /products/*}]}}
fetch: {rate: 50, allow_private: true}  # our own shop, on this machine
map:
  fields:
    - {name: title, css: h1}
    - {name: price, css: .price}
    - {name: category, xpath: "//dt[.='Category']/following-sibling::dd[1]"}
    - {name: sku, json: data.sku}
