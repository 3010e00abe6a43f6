# yaml-language-server: $schema=../../.pagelake/expected.schema.json
# `pagelake check` runs the map on lamp.html, and compares the result with this.

url: https://shop.example/products/lamp
record:
  title: Brass desk lamp
  price: 1299.0
  image: https://shop.example/images/lamp.jpg
  features: [Dimmable, Cloth cord]
  sku: L-104
