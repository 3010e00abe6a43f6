"""A shop whose products and markup both vary with a seed, for learning maps and repairing them."""

import hashlib
import json
import random
from dataclasses import dataclass, field, replace

BRANDS = ["Acme", "Borealis", "Cobalt & Sons", "Dune", "Elm Works", "Fjord"]
SCHEMA = {
    "type": "object",
    "required": ["title"],
    "properties": {
        "title": {"type": "string"},
        "price": {"type": "number"},
        "brand": {"type": "string"},
        "sku": {"type": "string"},
        "stock": {"type": "string"},
        "rating": {"type": "number"},
        "tags": {"type": "array", "items": {"type": "string"}},
        "image": {"type": "string"},
    },
}
_SIMPLE = ["title", "price", "brand", "sku", "stock", "rating"]
PRODUCT_MAP = {
    "fields": [
        *({"name": name, "css": f".product .{name}"} for name in _SIMPLE),
        {"name": "tags", "css": ".product .tags a", "all": True},
        {"name": "image", "css": ".product img", "attribute": "src"},
    ]
}
LISTING_FIELDS = ["title", "price", "brand", "rating"]
LISTING_MAP = {
    "rows": "items",
    "fields": [
        {
            "name": "items",
            "root": ".grid .card",
            "fields": [{"name": n, "css": f".{n}"} for n in LISTING_FIELDS],
        }
    ],
}
_RENAMED = {"price": "cost", "title": "heading", "brand": "maker", "was": "compare-at", "related": "more"}


@dataclass(frozen=True)
class Product:
    number: int
    title: str
    price: float
    brand: str
    sku: str
    stock: str
    rating: float | None
    tags: tuple
    was: float | None = None

    def record(self, origin, names=tuple(SCHEMA["properties"])):
        values = {**vars(self), "tags": list(self.tags), "image": f"{origin}/img/{self.sku}.jpg"}
        return {name: values[name] for name in names}


def products(count, seed=0):
    rng = random.Random(seed)
    made = []
    for number in range(count):
        quality, thing = rng.choice(["Oak", "Red", "Slim", "Tall"]), rng.choice(["lamp", "mug", "desk"])
        title = f"{quality} {thing} {number + 100}"
        price = rng.randrange(500, 150_000) / 100
        made.append(
            Product(
                number,
                title,
                price,
                rng.choice(BRANDS),
                f"SK-{rng.randrange(10**5, 10**6)}",
                "In stock" if rng.random() < 0.8 else "Sold out",
                rng.randrange(20, 51) / 10 if rng.random() < 0.8 else None,
                tuple(rng.sample(["home", "gift", "office", "eco", "kids", "garden"], rng.randint(1, 3))),
                round(price * 1.3, 2) if number % 4 == 1 else None,
            )
        )
    return made


def repriced(before, every=5):
    """One product in `every` gets a new price, and shows its previous one as the old price."""
    factors = (0.8, 0.9, 1.1)
    return [
        replace(each, price=round(each.price * factors[n % 3], 2), was=each.price)
        if n % every == 2 % every
        else each
        for n, each in enumerate(before)
    ]


@dataclass(frozen=True)
class Layout:
    names: str = "plain"  # or renamed, hashed, none
    wrappers: int = 0
    order: int = 0
    labels: str = "none"  # or dl, table, inline
    strike: str = "class"  # or del, twin, style, sheet, worded, unmarked, none
    was_first: bool = True
    sale_markup: bool = False
    related_first: bool = False
    same_brand_related: bool = False
    json_ld: str = "none"  # or fresh, stale, priceless
    money: str = "${:,.2f}"
    removed: tuple = field(default=())

    @classmethod
    def at_random(cls, seed):
        rng = random.Random(seed)
        return cls(
            rng.choice(["renamed", "hashed", "hashed", "none"]),
            rng.randint(0, 2),
            rng.randint(0, 9),
            rng.choice(["none", "dl", "table", "inline"]),
            rng.choice(["class", "del", "twin", "style", "sheet", "worded", "unmarked", "none"]),
            *(rng.random() < 0.5 for _ in range(4)),
            rng.choice(["none", "none", "none", "fresh", "stale", "priceless"]),
            rng.choice(["${:,.2f}", "${:,.2f}", "USD {:.2f}", "{:.2f} $"]),
            tuple(rng.sample(["brand", "sku", "stock", "rating", "price"], rng.randint(0, 1))),
        )

    def product_page(self, product, everything):
        start = product.number + 1
        others = everything[start:] + everything[: start - 1]
        if self.same_brand_related and product.number % 4:
            others.sort(key=lambda each: each.brand != product.brand)
        related = self._tag(
            "section", "related", "<h2>Others bought</h2>" + "".join(map(self._card, others[:3]))
        )
        parts = [
            self._tag("h1", "title", product.title),
            f'<img src="/img/{product.sku}.jpg" alt="">',
            self._prices(product),
            self._facts(product, ["brand", "sku", "stock", "rating"]),
            self._tag("p", "tags", " ".join(f'<a href="/tag/{tag}">{tag}</a>' for tag in product.tags)),
        ]
        main = self._tag("div", "product", self._arranged(parts))
        return self._page(related + main if self.related_first else main + related, self._json_ld(product))

    def listing_page(self, listed, featured):
        grid = self._tag("div", "grid", "".join(map(self._card, listed)))
        related = self._tag("section", "related", "<h2>Featured</h2>" + "".join(map(self._card, featured)))
        return self._page(
            "<h1>All products</h1>" + (related + grid if self.related_first else grid + related)
        )

    def _card(self, product):
        link = f'<a href="/p/{product.number}">{product.title}</a>'
        parts = [
            self._tag("h3", "title", link),
            self._prices(product),
            self._facts(product, ["brand", "rating"]),
        ]
        return self._tag("div", "card", self._arranged(parts))

    def _page(self, body, head=""):
        sheet = f"<style>.{self._class('was')} {{text-decoration: line-through}}</style>" * (
            self.strike == "sheet"
        )
        menu = "".join(f'<li><a href="/brand/{n}">{brand}</a></li>' for n, brand in enumerate(BRANDS))
        return (
            f"<!doctype html><meta charset=utf-8><title>Shop</title>{sheet}{head}"
            f"<nav><ul>{menu}</ul></nav><p>Free delivery over <b>$50.00</b></p>{body}"
            "<footer><span>In stock</span> items ship today. Rated <span>4.5</span> by shoppers.</footer>"
        )

    def _prices(self, product):
        if "price" in self.removed:
            return ""
        on_sale = product.was is not None and self.strike != "none"
        name = "offer" if on_sale and self.sale_markup else "price"
        now = self._tag("span", name, self.money.format(product.price))
        if not on_sale:
            return self._tag("div", "buy", now)
        was = self.money.format(product.was)
        old = {
            "del": f"<del>{was}</del>",
            "twin": f"<s>{self._tag('span', 'price', was)}</s>",
            "style": f'<span style="text-decoration: line-through">{was}</span>',
            "worded": f"<small>Was</small> {self._tag('span', 'second', was)}",
            "unmarked": self._tag("span", "second", was),
        }.get(self.strike) or self._tag("span", "was", was)
        return self._tag("div", "buy", f"{old} {now}" if self.was_first else f"{now} {old}")

    def _facts(self, product, names):
        row, around = {
            "none": ("{value}", "{}"),
            "dl": ("<dt>{label}</dt><dd>{value}</dd>", "<dl>{}</dl>"),
            "table": ("<tr><th>{label}</th><td>{value}</td></tr>", "<table>{}</table>"),
            "inline": ("<li><b>{label}:</b> {value}</li>", "<ul>{}</ul>"),
        }[self.labels]
        shown = [name for name in names if name not in self.removed and getattr(product, name) is not None]
        values = {
            name: self._tag("span", name, str(getattr(product, name)).replace("&", "&amp;")) for name in shown
        }
        return around.format(" ".join(row.format(label=name.title(), value=values[name]) for name in shown))

    def _json_ld(self, product):
        if self.json_ld == "none":
            return ""
        data = {"@context": "https://schema.org", "@type": "Product", "name": product.title}
        if self.json_ld != "priceless" and "price" not in self.removed:
            is_stale = self.json_ld == "stale" and product.number % 5 == 2 and product.was
            data["offers"] = {"@type": "Offer", "price": f"{product.was if is_stale else product.price:.2f}"}
        return f'<script type="application/ld+json">{json.dumps(data)}</script>'

    def _arranged(self, parts):
        if self.order:
            random.Random(self.order).shuffle(parts)
        for level in range(self.wrappers):
            parts = [self._tag("div", f"box{level}", part) for part in parts]
        return "".join(parts)

    def _tag(self, tag, name, content):
        named = f' class="{self._class(name)}"' if self.names != "none" or name == "was" else ""
        return f"<{tag}{named}>{content}</{tag}>"

    def _class(self, name):
        if self.names == "hashed":
            return "css-" + hashlib.sha256(f"{name}{self.order}".encode()).hexdigest()[:6]
        return f"ui-{_RENAMED.get(name, name)}" if self.names == "renamed" else name
