"""However a sale marks the old price, a learned rule gives the current one or none."""

import pytest

from pagelake.extraction.engine import Engine
from tests.learn.test_rules import apply, learn, page

RELATED = "<div class=more><a href=/jam>Jam</a><span class=price>$2.00</span></div>"
SHEET = "<style>/* sale */ p, .k7 + i {color: red} @media screen {%s {text-decoration: line-through}}</style>"


def shop(prices, head=""):
    return f"{head}<main><h1>Tea</h1><div class=buy>{prices}</div></main>"


def span(names, amount):
    return f"<span class='{names}'>${amount:,.2f}</span>"


USUAL, NOW = shop(span("price", 5)), span("price", 7)
# A page on which 1,009 has become 7, and what a rule learned from USUAL gives there.
SALES = {
    "a second class": (shop(span("price price--old", 1009) + NOW), 7),
    "a glued class": (shop(span("price oldprice", 1009) + NOW), 7),
    "a class around it": (shop(f"<p class=compareAt>Was {span('price', 1009)}</p><p>{NOW}</p>"), 7),
    "a style attribute": (shop(f"<u style='text-decoration:line-through'>{span('price', 1009)}</u>{NOW}"), 7),
    "a class in the sheet": (shop(span("price k7", 1009) + NOW, SHEET % ".a::after, .price.k7"), 7),
    "a place in the sheet": (shop(span("price", 1009) + NOW, SHEET % ".buy > .price:first-child"), 7),
    "a part of the element": (shop(f"<span class=price>{span('was', 1009)} $7.00</span>"), 7),
    "a linked sheet, and another class for the old": (shop(span("k7", 1009) + NOW), 7),
    "a linked sheet, and another class for the new": (shop(span("price", 1009) + span("k7", 7)), None),
    "a linked sheet, and a word between": (shop(f"{span('price', 1009)} <i>Now</i> {span('k7', 7)}"), None),
    "a linked sheet, and one class for both": (shop(span("price k7", 1009) + NOW), None),
    "a linked sheet, and one element": (shop(f"<span class=price>{span('k7', 1009)} $7.00</span>"), None),
    "only another item has the class now": (shop(span("price was", 1009) + span("k7", 7)) + RELATED, None),
    "no grouping": (shop("<span class=price>$1009.00</span><b>$999.00</b>"), None),
    "raised cents": (shop(f"<span class=price>$7<sup>05</sup> {span('was', 9)}</span>"), None),
    "a saving is no rival": (shop(f"{NOW} <b>Save $2.00</b>"), 7),
}


@pytest.mark.parametrize("sale", SALES)
@pytest.mark.parametrize("example", [5.0, "$5.00"])
def test_a_sale_that_no_example_shows(sale, example):
    markup, price = SALES[sale]
    wanted = price and ("$7.00" if isinstance(example, str) else price)
    assert apply(learn((USUAL, {"price": example})), markup).get("price") == wanted


@pytest.mark.parametrize("sale", [name for name, (_, price) in SALES.items() if price and "part" not in name])
def test_an_example_on_sale_serves_for_pages_that_are_not(sale):
    assert apply(learn((SALES[sale][0], {"price": 7.0})), USUAL) == {"price": 5}


def test_a_labelled_price_that_is_struck_is_not_taken():
    table = "<table><tr><th>Price<td>{}<tr><th>{}<td>{}</table>".format
    learned = learn((table("$5.00", "Weight", "1 kg"), {"price": 5.0}))
    assert apply(learned, table("$6.00", "Weight", "2 kg")) == {"price": 6}
    assert apply(learned, table(span("was", 9), "Today", "$7.00")) == {}


def test_an_amount_that_every_page_shows_beside_the_price_is_no_rival():
    learned = learn((shop(span("price", 6) + span("net", 5)), {"price": 6.0}))
    assert apply(learned, shop(span("price", 12) + span("net", 10))) == {"price": 12}


def test_a_field_for_the_old_price_takes_it():
    learned = learn((shop(span("was", 9) + NOW), {"old_price": 9.0}))
    assert apply(learned, shop(span("was", 8) + NOW)) == {"old_price": 8}


def test_a_page_that_gives_no_price_says_why():
    engine = Engine.from_file("map.yaml", {"fields": [{"name": "price", "css": "b", "unless": "struck"}]})
    assert "may be an old price" in engine.extract(page("<s><b>$9.00</b></s>")).reason
