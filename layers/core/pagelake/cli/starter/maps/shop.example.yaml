# yaml-language-server: $schema=../.pagelake/host.schema.json
# The file's name is the host that it applies to. Rename it, and the folder beside it, for your site.

schema_id: product  # checks each record against schemas/product.yaml, and names the table

# Pages that fail a condition are skipped. Their links are still followed.
conditions:
  - kind: url_patterns
    params:
      allow: ["/products/*"]

# locale: de-DE                     # needed where 1.299 or 03/04/2026 could mean two things
# hosts: ["*.shop.example"]         # more hosts that share this file
# crawl: {next: "a[rel=next]", include: ["/products/*"]}

map:
  fields:
    # Keep selectors in quotes: YAML gives # * @ and [ meanings of their own.
    - {name: title, css: "h1"}
    - {name: price, css: "#price"}
    - {name: image, css: "img.hero", attribute: src}
    - {name: features, xpath: "//ul[@class='features']/li", all: true}
    - {name: sku, json: "data.sku"}  # CEL over the page's JSON-LD
