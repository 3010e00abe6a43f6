"""A shop in two layouts, and stand-ins for a model that read what they are shown."""

import json
import re

from tests.support.claude import pages_in, proposal

SCHEMA = {
    "type": "object",
    "required": ["title"],
    "x-key": ["title"],
    "properties": {"title": {"type": "string"}, "price": {"type": "number"}},
}
FRAME = '<!doctype html><title>Shop</title><nav><a href="/">Home</a></nav>{}<footer>Since 1990</footer>'
BLOCK_PAGE = "<title>Access denied</title><h1 class=name>Access denied</h1><p>Your IP has been blocked."


def old_page(number, price=True, price_class="price"):
    amount = f'<span class="{price_class}">${number}.50</span>' * price
    return FRAME.format(f'<h1 class="name">Item {number}</h1>{amount}<p class="about">Good</p>')


def new_page(number):
    return FRAME.format(
        f'<main><h2 class="t">Item {number}</h2><b class="c">${number}.50</b><i>New</i></main>'
    )


def map_writer(request):
    shown = pages_in(request)

    def field(*selectors):
        for selector in selectors:
            found = [re.search(rf'{re.escape(selector)}"([^"]*)"', page) for page in shown]
            if any(found):
                return selector, found[0][1] if found[0] else ""
        return None

    fields = {"title": field("h1.name", "h2.t"), "price": field("span.price", "span.amount", "b.c")}
    return proposal(**{name: each for name, each in fields.items() if each and fields["title"]})


def reader(request):
    found = re.findall(r"(Item \d+)\W+\$([\d.]+)", "".join(pages_in(request)))
    return {"records": [{"title": title, "price": float(price)} for title, price in found]}


def steps(*uses):
    return json.dumps({"steps": [{"kind": "extractor", "params": {"kind": k, "params": p}} for k, p in uses]})


def configure(lake, kind, **params):
    lake.write("schemas/item.yaml", json.dumps(SCHEMA))
    return lake.write("maps/127.0.0.1.yaml", steps((kind, {"schema_id": "item", **params})))


def run(lake, site, pages):
    """Serves these pages, and runs a job over them."""
    site.pages |= {f"/p/{name}": page for name, page in pages.items()}
    listed = lake.folder / "urls.txt"
    listed.write_text("".join(site.url(f"/p/{name}\n") for name in pages))
    return lake.run("--urls", listed, "--concurrency", 4)


def parse(lake, page, *words):
    """The result, and its lines."""
    (lake.folder / "page.html").write_text(page)
    result = lake.cli("parse", "http://127.0.0.1/p", "--content", lake.folder / "page.html", *words)
    return result, [json.loads(line) for line in result.out.splitlines()]


def prices(lake):
    return {row["title"]: row["price"] for row in lake.rows("SELECT title, price FROM item")}


def expected(numbers):
    return {f"Item {number}": number + 0.5 for number in numbers}
