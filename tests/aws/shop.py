"""A small shop with every kind of column, and its configuration."""

import json

import boto3

from tests.support.claude import KEY, Claude
from tests.support.site import Reply

SCHEMA = """
type: object
x-key: [sku]
required: [sku, price]
properties:
  sku: {type: string}
  title: {type: string}
  price: {type: number}
  stockCount: {type: integer}
  onSale: {type: boolean}
  released: {type: string, format: date}
  checked: {type: string, format: date-time}
  tags: {type: array, items: {type: string}}
  offers:
    type: array
    items:
      type: object
      properties:
        sellerName: {type: string}
        until: {type: string, format: date-time}
"""

MAP = """
schema_id: product
fetch: {rate: 0, render: never}
conditions: [{kind: url_patterns, params: {allow: [{pathname: /products/*}]}}]
map:
  fields:
    - {name: sku, json: data.sku}
    - {name: title, css: h1}
    - {name: price, css: .price}
    - {name: stockCount, json: data.stock}
    - {name: onSale, json: data.sale}
    - {name: released, json: data.released}
    - {name: checked, json: data.checked}
    - {name: tags, css: .tag, all: true}
    - {name: offers, json: data.offers}
"""

FILES = {"schemas/product.yaml": SCHEMA, "maps/127.0.0.1.yaml": MAP}


def product(number, price=None):
    data = {
        "@context": "https://schema.org",
        "@type": "Product",
        "name": f"Kettle {number}",
        "sku": f"K{number}",
        "stock": number,
        "sale": number % 2 == 0,
        "released": f"2026-03-{number % 28 + 1:02}",
        "checked": "2027-01-02T10:00:00.250+01:00",
        "offers": [{"sellerName": "a, b=[c]}", "until": "2027-02-01T00:00:00Z"}, {"sellerName": "null"}],
    }
    return (
        f'<title>Kettle</title><script type="application/ld+json">{json.dumps(data)}</script>'
        f"<h1>Kettle {number}, “Café”</h1><h2>Bouilloire {number}</h2>"
        f'<p class="price">{price or f"${number}.50"}</p><i class="tag">red, hot</i><i class="tag">steel</i>'
    )


def pages():
    links = [
        "/products/1",
        "/products/2",
        "/products/3",
        "/products/unpriced",
        "/moved",
        "/missing",
        "/private",
    ]
    return {
        "/robots.txt": Reply("User-agent: *\nDisallow: /private", content_type="text/plain"),
        "/": "<h1>Shop</h1>" + "".join(f'<a href="{link}">{link}</a>' for link in links),
        **{f"/products/{number}": product(number) for number in (1, 2, 3, 4)},
        "/products/unpriced": product(9, "ask us"),
        "/moved": Reply("", 301, {"Location": "/products/4"}),
    }


def ask_claude(stack, site, *more_steps):
    """Has the stack read a product with the `llm` extractor, from a stand-in whose key is a secret."""
    secret = f"pagelake/{stack.name}"
    boto3.client("secretsmanager").create_secret(Name=secret, SecretString=KEY)
    with Claude({"records": [{"name": "Kettle 1"}]}) as claude:
        steps = [("llm", {"schema_id": "asked"}), *more_steps]
        pipelines = [{"steps": [{"kind": "extractor", "params": {"kind": k, "params": p}}]} for k, p in steps]
        stack.upload(
            {
                "pagelake.yaml": claude.settings(api_key=f"${{secretsmanager:{secret}}}"),
                "schemas/asked.yaml": "properties: {name: {type: string}}",
                f"maps/{site.host}.json": json.dumps({"fetch": {"render": "never"}, "pipelines": pipelines}),
            }
        )
        stack.settle()
        stack.send(site.url("/products/1"))
        stack.settle()
    assert [KEY in str(visit.headers) for visit in claude.visits] == [True]
    assert stack.rows("SELECT name FROM asked") == [{"name": "Kettle 1"}]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return str(folder)
