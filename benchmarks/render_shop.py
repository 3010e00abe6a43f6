"""A loopback shop whose pages are built by a script, from JSON that it requests."""

import json

from tests.support.site import Reply, Site

FIELDS = ("title", "sku", "price", "brand", "stock", "rating", "colour", "summary")

_KEPT = {"Cache-Control": "max-age=3600"}
_LIBRARY = "".join(
    f"export function f{n}(a, b) {{ return [a, b, {n}].map(String).join('-') }}\n" for n in range(1500)
)
_APP = """
const product = await (await fetch('/api' + location.pathname)).json();
const fields = Object.entries(product.fields).map(([name, value]) => `<p class="${name}">${value}</p>`);
const related = product.related.map((n) =>
  `<li><a href="/p/${n}"><img src="/img/${n}.jpg">Item ${n}</a></li>`);
const reviews = product.reviews.map((text, n) => `<article><h3>Review ${n}</h3><p>${text}</p></article>`);
app.innerHTML = `<main>${fields.join('')}<ul>${related.join('')}</ul>${reviews.join('')}</main>`;
"""
_STYLE = (
    "@font-face { font-family: shop; src: url(/shop.woff2) } body { font-family: shop, sans-serif }"
    + "".join(f".c{n} {{ margin: {n % 9}px; color: #{n % 900 + 100} }}" for n in range(500))
)
_MENU = "".join(f'<li class="c{n}"><a href="/c/{n}">Category {n}</a></li>' for n in range(150))
_SHELL = f"""<!doctype html><html lang=en><meta charset=utf-8><title>Shop</title>
<link rel=stylesheet href=/shop.css><nav><ul>{_MENU}</ul></nav><div id=app>Loading…</div>
<footer>The shop</footer><script type=module src=/app.js></script>"""


def record(number: int) -> dict[str, str]:
    return {name: f"{name} of item {number}" for name in FIELDS}


def shop() -> Site:
    return Site(
        {
            "/app.js": Reply(_LIBRARY + _APP, headers=_KEPT, content_type="text/javascript"),
            "/shop.css": Reply(_STYLE, headers=_KEPT, content_type="text/css"),
            "*": lambda handler: _answer(handler.path),
        }
    )


def _answer(path: str) -> Reply:
    if path.startswith("/p/"):
        return Reply(_SHELL)
    if path.startswith("/api/p/"):
        number = int(path.rpartition("/")[2])
        product = {
            "fields": record(number),
            "related": [number * 8 + n for n in range(8)],
            "reviews": [
                f"Buyer {n} found item {number} sturdy, and well worth its price. " * 8 for n in range(40)
            ],
        }
        return Reply(json.dumps(product), content_type="application/json")
    if path.endswith((".jpg", ".woff2")):
        return Reply(bytes(20_000), headers=_KEPT, content_type="application/octet-stream")
    return Reply("Not found", 404)
