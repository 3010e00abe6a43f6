"""A small shop with the usual flaws, served on loopback."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_GOODS = {
    "Kitchen": [
        "Clay teapot",
        "Cast-iron pan",
        "Olive-wood spoon",
        "Linen apron",
        "Salt cellar",
        "Bread knife",
    ],
    "Garden": [
        "Copper trowel",
        "Watering can",
        "Seed tin",
        "Kneeling pad",
        "Pruning shears",
        "Twine & stakes",
    ],
    "Study": ["Brass lamp", "Oak desk", "Fountain pen", "Wool rug", "Globe", "Letter tray"],
}
_PRICES = [24.5, 68, 9.75, 32, 14.2, 41, 18.9, 27, 6.5, 12, 35.4, 4.8, 89, 1299, 56, 240, 73.25, 19]
_PER_PAGE = 6
_NO_PRICE = 14

PRODUCTS = [(category, name) for category, names in _GOODS.items() for name in names]


def pages() -> dict[str, str]:
    site = {"/robots.txt": "User-agent: *\nDisallow: /basket\n"}
    site |= {f"/products/{number}": _product(number) for number in range(len(PRODUCTS))}
    last = len(PRODUCTS) // _PER_PAGE
    return site | {
        "/" if page == 1 else f"/?page={page}": _listing(page, last) for page in range(1, last + 1)
    }


def _frame(title: str, content: str) -> str:
    menu = '<a href="/">Shop</a> <a href="/basket">Basket</a> <a href="/winter-sale">Sale</a>'
    return f"<!doctype html><title>{escape(title)}</title><nav>{menu}</nav><main>{content}</main>"


def _listing(page: int, last: int) -> str:
    shown = range((page - 1) * _PER_PAGE, page * _PER_PAGE)
    items = "".join(
        f'<li><a href="/products/{n}?utm_source=list">{escape(PRODUCTS[n][1])}</a>' for n in shown
    )
    more = f'<a rel="next" href="/?page={page + 1}">Next</a>' if page < last else ""
    return _frame("Example shop", f"<h1>Everything we sell</h1><ul>{items}</ul>{more}")


def _product(number: int) -> str:
    category, name = PRODUCTS[number]
    price = "Ask in the shop" if number == _NO_PRICE else f"${_PRICES[number]:,.2f}"
    data = json.dumps({"@type": "Product", "sku": f"{category[0]}-{100 + number}"})
    return _frame(
        name,
        f'<h1>{escape(name)}</h1><p class="price">{price}</p><dl><dt>Category</dt><dd>{category}</dd></dl>'
        f'<script type="application/ld+json">{data}</script>',
    )


@contextmanager
def serve() -> Iterator[str]:
    """Yields the shop's URL."""
    site = pages()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = site.get(self.path, "Not found").encode()
            self.send_response(200 if self.path in site else 404)
            self.send_header(
                "Content-Type", f"text/{'plain' if self.path.endswith('.txt') else 'html'}; charset=utf-8"
            )
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            """The run's own summary says it all."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
