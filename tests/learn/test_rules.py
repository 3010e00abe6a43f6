"""Each case learns from some pages, and is judged on another that differs as real pages do."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagelake.extraction.engine import Engine
from pagelake.extraction.page import Page
from pagelake.learn.learner import learn_fields
from pagelake.learn.rules import Case
from pagelake.learn.view import View
from pagelake.learn.writing import as_yaml
from tests.support.redesign import LISTING_FIELDS, Layout, products

ORIGIN = "https://shop.example"


def page(markup):
    kind = "application/json" if markup.startswith("{") else "text/html; charset=utf-8"
    return Page(f"{ORIGIN}/p/1", markup.encode(), kind)


def learn(*examples, others=(), partial=False):
    cases = [Case(View(page(markup)), record) for markup, record in examples]
    return learn_fields(cases, [View(page(markup)) for markup in others], partial)


def apply(learned, markup):
    engine = Engine.from_file("map.yaml", as_yaml({"map": {"fields": learned.fields}}).encode())
    rows = engine.extract(page(markup)).rows
    return rows[0].record if rows else {}


def json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def graph(*items):
    return json_ld({"@graph": list(items)})


def chips(**values):
    chip = "<div><svg class=icon data-icon={}></svg><span>{}</span></div>"
    return "".join(chip.format(*each) for each in values.items())


def pairs(**values):
    rows = "".join(f"<li><span>{label}</span><span>{value}</span>" for label, value in values.items())
    return f"<ul class=specs>{rows}</ul>"


RELATED = "<div class=related><h3>Jam</h3><span class=price>$2</span></div>"

# The field's name, the examples as (page, value), and last the unseen page with its value.
CASES = {
    "a label in a table whose rows move": (
        "isbn",
        ("<table><tr><th>Pages<td>90<tr><th>ISBN<td>978-1</table>", "978-1"),
        ("<table><tr><th>ISBN<td>978-2<tr><th>Pages<td>12</table>", "978-2"),
    ),
    "a page with no price of its own does not get a related item's, nor the next field": (
        "price",
        (f"<div><h1>A</h1><span class=price>$5</span></div>{RELATED}", "$5"),
        (f"<div><h1>B</h1><span class=brand>Acme</span></div>{RELATED}", None),
    ),
    "a sale that no example shows": (
        "price",
        ("<p class=price><span class=amount>$5</span></p>", "$5"),
        (
            "<p class=price><del><span class=amount>$9</span></del><ins><span class=amount>$7</span></ins>",
            "$7",
        ),
    ),
    "a list price in JSON that equals the current one on the example": (
        "price",
        ('{"pricing": {"list": 5.5, "current": 5.5}}', 5.5),
        ('{"pricing": {"list": 9.5, "current": 7.5}}', 7.5),
    ),
    "JSON keyed by the item's id": (
        "title",
        ('{"cache": {"Product:171": {"name": "Tea"}, "Shop:1": {"name": "Ours"}}}', "Tea"),
        ('{"cache": {"Product:292": {"name": "Jam"}, "Shop:1": {"name": "Ours"}}}', "Jam"),
    ),
    "JSON keyed by id gives nothing where there are two items": (
        "title",
        ('{"cache": {"Product:171": {"name": "Tea"}}}', "Tea"),
        ('{"cache": {"Product:292": {"name": "Jam"}, "Product:1": {"name": "Mug"}}}', None),
    ),
    "a list of one link on the example": (
        "directors",
        ("<div><h4>Director</h4><a>Ann Lee</a></div><div><h4>Cast</h4><a>Bo Ek</a></div>", ["Ann Lee"]),
        ("<div><h4>Director</h4><a>Cy</a>, <a>Di</a></div><div><h4>Cast</h4><a>Ed</a></div>", ["Cy", "Di"]),
    ),
    "a value that only its icon names": (
        "town",
        (chips(firm="Acme", pin="York", clock="Daily"), "York"),
        (chips(firm="Bolt", cash="£5", pin="Leeds", clock="Daily"), "Leeds"),
    ),
    "a unit that is singular on another page": (
        "beds",
        ("<ul><li><b>3</b> beds<li><b>2</b> baths</ul>", 3),
        ("<ul><li><b>1</b> bed<li><b>2</b> baths</ul>", 1),
    ),
    "a column that moves": (
        "team",
        ("<table><tr><th>Born<th>Team<tr><td>1990<td>Bulls</table>", "Bulls"),
        ("<table><tr><th>No<th>Born<th>Team<tr><td>7<td>1991<td>Heat</table>", "Heat"),
    ),
    "a date in digits inside a sentence": (
        "date",
        ("<p class=when>Lieferbar ab 19.01.2026</p>", "2026-01-19"),
        ("<p class=when>Lieferbar ab 10.04.2026</p>", "2026-04-10"),
    ),
    "rows of two plain spans are labels and values": (
        "mileage",
        (pairs(Driven="far", Paint="Red", Keepers="two"), "far"),
        (pairs(Paint="Blue", Keepers="one"), None),
    ),
    "a missing label gives nothing, not its neighbour": (
        "colour",
        ("<dl><dt>Colour<dd>Red<dt>Size<dd>XL</dl>", "Red"),
        ("<dl><dt>Size<dd>S</dl>", None),
    ),
    "a text node after a bold label": (
        "publisher",
        ("<p><b>Year:</b> 1999<br><b>Publisher:</b> Knopf<br></p>", "Knopf"),
        ("<p><b>Publisher:</b> Faber<br><b>Year:</b> 2001</p>", "Faber"),
    ),
    "a label in the value's own text": (
        "sku",
        ("<ul><li>Size: M<li>SKU: A-1</ul>", "A-1"),
        ("<ul><li>SKU: B-22<li>Size: L</ul>", "B-22"),
    ),
    "a value that includes its label": (
        "height",
        ("<ul><li>Born: 1980<li>Height: 6-5</ul>", "Height: 6-5"),
        ("<ul><li>Born: 1984<li>Height: 6-1</ul>", "Height: 6-1"),
        ("<ul><li>Height: 7-0<li>Born: 1990</ul>", "Height: 7-0"),
    ),
    "a value that is a link on some pages": (
        "company",
        ("<table><tr><td>Company<td><a href=/c>Acme</a> (more jobs)</table>", "Acme"),
        ("<table><tr><td>Company<td>Dune<i>(agency)</i></table>", "Dune"),
        ("<table><tr><td>Company<td><b>Elm</b> (more jobs)</table>", "Elm"),
    ),
    "a column under its header": (
        "weight",
        ("<table><tr><th>Height<th>Weight<tr><td>6-5<td>205 lb</table>", "205 lb"),
        ("<table><tr><td>Ad</table><table><tr><th>Height<th>Weight<tr><td>6-1<td>180 lb</table>", "180 lb"),
    ),
    "a line told by its form": (
        "phone",
        ("<p id=at>1 Elm St<br>Ely<br>(325) 674-2000<br>Open late</p>", "(325) 674-2000"),
        ("<p id=at>2 Oak St<br>Rye<br>(952) 851-0066<br>Closed</p>", "(952) 851-0066"),
        ("<p id=at>3 Ash St<br>Floor 2<br>Hove<br>(216) 861-3222</p>", "(216) 861-3222"),
    ),
    "a part of a text": (
        "author",
        ("<p class=meta>Posted by Ann Lee on 3 May</p>", "Ann Lee"),
        ("<p class=meta>Posted by Bo on 14 June</p>", "Bo"),
        ("<p class=meta>Posted by Jo van Dam on 1 July</p>", "Jo van Dam"),
    ),
    "a word in a class": (
        "rating",
        ("<p class='star-rating Three'></p>", "Three"),
        ("<p class='star-rating Five'></p>", "Five"),
    ),
    "a relative link asked for as absolute": (
        "image",
        ("<img class=logo src=/l.png><img class=hero src=../a.jpg>", f"{ORIGIN}/a.jpg"),
        ("<img class=logo src=/l.png><img class=hero src=/b.jpg>", f"{ORIGIN}/b.jpg"),
    ),
    "an id with the record's number is passed over": (
        "name",
        ("<div id=item-4711 class=name>Tea</div>", "Tea"),
        ("<div id=item-4712 class=name>Jam</div>", "Jam"),
    ),
    "the hash of a CSS module is passed over": (
        "price",
        ("<i>x</i><b class=Box_price__a8Xk2>$5</b>", "$5"),
        ("<b>y</b><b class=Box_price__9zQw1>$6</b>", "$6"),
    ),
    "the related item's like value is passed over": (
        "price",
        ("<aside><i class=price>$5</i></aside><main><i class=price>$5</i></main>", "$5"),
        ("<aside><i class=price>$9</i></aside><main><i class=price>$7</i></main>", "$7"),
    ),
    "a sale price goes before the usual one": (
        "price",
        ("<p><i class=usual>$9</i> <i class=tax>$1</i></p>", "$9"),
        ("<p><i class=usual>$8</i></p><h2><b class=sale>$6</b></h2>", "$6"),
        ("<p><i class=usual>$4</i></p><h2><b class=sale>$3</b></h2>", "$3"),
    ),
    "a number with its currency": ("price", ("<b>$1,299.00</b>", 1299), ("<b>$5.50</b>", 5.5)),
    "a number whose comma the example settles": ("price", ("<b>1.299 €</b>", 1299), ("<b>2.450 €</b>", 2450)),
    "a number split over elements": (
        "price",
        ("<p class=price>$19<sup>.99</sup></p>", 19.99),
        ("<p class=price>$7<sup>.05</sup></p>", 7.05),
    ),
    "one of two numbers": (
        "reviews",
        ("<p>4.5 stars from 1,204 reviews</p>", 1204),
        ("<p>3 stars from 7 reviews</p>", 7),
    ),
    "a date in words": (
        "date",
        ("<time>March 4, 2026</time>", "2026-03-04"),
        ("<time>May 1, 2025</time>", "2025-05-01"),
    ),
    "a date whose order the example settles": (
        "date",
        ("<p class=date>25/03/2026</p>", "2026-03-25"),
        ("<p class=date>04/05/2026</p>", "2026-05-04"),
    ),
    "a truth": ("remote", ("<dl><dt>Remote<dd>Yes</dl>", True), ("<dl><dt>Remote<dd>No</dl>", False)),
    "another case and plain quotes": ("title", ("<h1>IT’S ON</h1>", "It's on"), ("<h1>OFF</h1>", "OFF")),
    "JSON-LD by type, wherever it is in the graph": (
        "name",
        (graph({"@type": "Organization", "name": "Shop"}, {"@type": "Product", "name": "Tea"}), "Tea"),
        (graph({"@type": "Product", "name": "Jam"}, {"@type": "Organization", "name": "Shop"}), "Jam"),
    ),
    "JSON-LD of the right type among several scripts": (
        "name",
        (json_ld({"@type": "Product", "name": "Tea"}), "Tea"),
        (json_ld({"@type": "WebSite", "name": "Shop"}) + json_ld({"@type": "Product", "name": "Jam"}), "Jam"),
    ),
    "a script's state": (
        "stock",
        ('<script>window.__STATE__ = {"item": {"stock": 41}};</script>', 41),
        ('<script>window.__STATE__ = {"item": {"stock": 7}};</script>', 7),
    ),
    "a JSON response": (
        "tags",
        ('{"tags": [{"n": "a1"}, {"n": "b1"}]}', ["a1", "b1"]),
        ('{"tags": [{"n": "c"}]}', ["c"]),
    ),
    "a list that ends at the next label, which may be plural": (
        "genres",
        ("<p><b>Genre:</b> <a>Crime</a> <a>War</a> <b>By:</b> <a>Al</a></p>", ["Crime", "War"]),
        ("<p><b>Genre:</b> <a>Noir</a> <b>By:</b> <a>Bo</a></p>", "Noir"),
        ("<p><b>Genre:</b> <a>A</a> <a>B</a> <a>C</a> <b>By:</b> <a>Cy</a></p>", ["A", "B", "C"]),
    ),
    "a list in one text": (
        "tags",
        ("<p>Tags: red, dark blue</p>", ["red", "dark blue"]),
        ("<p>Tags: a, b, c</p>", ["a", "b", "c"]),
    ),
    "some lines of a block": (
        "address",
        ("<p id=at>Cafe<br>1 Elm St<br>Ely<br>Open</p>", ["1 Elm St", "Ely"]),
        ("<p id=at>Bar<br>2 Oak St<br>Floor 1<br>Rye<br>Shut</p>", ["2 Oak St", "Floor 1", "Rye"]),
        ("<p id=at>Inn<br>3 Ash St<br>Hove<br>Open</p>", ["3 Ash St", "Hove"]),
    ),
    "a list from unlike places": (
        "address",
        ("<h2 class=street>1 Elm St</h2><p>Map</p><div><i class=town>Ely</i></div>", ["1 Elm St", "Ely"]),
        ("<h2 class=street>2 Oak St</h2><div><i class=town>Rye</i></div>", ["2 Oak St", "Rye"]),
    ),
    "an object": (
        "seller",
        ("<b class=name>Ann</b><i class=city>Ely</i>", {"name": "Ann", "city": "Ely"}),
        ("<i class=city>Rye</i><b class=name>Bo</b>", {"name": "Bo", "city": "Rye"}),
    ),
    "table rows without the header": (
        "rows",
        (
            "<table><tr><th>Name<th>Age<tr><td>Ann<td>31<tr><td>Bo<td>4</table>",
            [{"name": "Ann", "age": 31}, {"name": "Bo", "age": 4}],
        ),
        ("<table><tr><th>Name<th>Age<tr><td>Cy<td>9</table>", [{"name": "Cy", "age": 9}]),
    ),
    "rows that span two elements": (
        "posts",
        (
            "<table><tr class=post><td>Tea time<tr><td><i>5</i>"
            "<tr class=post><td>Jam day<tr><td><i>7</i></table>",
            [{"title": "Tea time", "votes": 5}, {"title": "Jam day", "votes": 7}],
        ),
        ("<table><tr class=post><td>Oil<tr><td><i>2</i></table>", [{"title": "Oil", "votes": 2}]),
    ),
    "rows without the sponsored one": (
        "items",
        (
            "<ul><li class='hit ad'><b>Buy</b><li class=hit><b>Tea</b><li class=hit><b>Jam</b></ul>",
            [{"name": "Tea"}, {"name": "Jam"}],
        ),
        ("<ul><li class=hit><b>Oil</b><li class='hit ad'><b>Now</b></ul>", [{"name": "Oil"}]),
    ),
    "rows in JSON": (
        "items",
        (
            "<script id=s type=application/json>"
            '{"hits": [{"n": "Tea", "p": 2}, {"n": "Jam", "p": 3}]}</script>',
            [{"name": "Tea", "price": 2}, {"name": "Jam", "price": 3}],
        ),
        (
            '<script id=s type=application/json>{"hits": [{"n": "Oil", "p": 4.5}]}</script>',
            [{"name": "Oil", "price": 4.5}],
        ),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_what_is_learned_holds_on_an_unseen_page(case):
    name, *examples, (unseen, wanted) = CASES[case]
    learned = learn(*((markup, {name: value}) for markup, value in examples))
    assert learned.failures == {}
    assert apply(learned, unseen).get(name) == wanted, learned.fields


def test_an_example_without_the_field_rules_out_a_look_alike():
    learned = learn(
        (
            "<div class=own><b class=stars>4 of 5</b></div><div><b class=stars>2 of 5</b></div>",
            {"stars": "4 of 5"},
        ),
        ("<div class=own></div><div><b class=stars>3 of 5</b></div>", {"stars": None}),
    )
    assert apply(learned, "<div class=own></div><div><b class=stars>1 of 5</b></div>") == {}


def test_unlabelled_pages_break_a_tie():
    menu = "<p class=team>Celtics</p>"
    example = (f"{menu}<p class=x>Celtics</p>", {"team": "Celtics"})
    others = [f"{menu}<p class=x>{team}</p>" for team in ("Bulls", "Heat", "Suns")]
    assert apply(learn(example), others[0]) == {"team": "Celtics"}
    assert apply(learn(example, others=others), others[0]) == {"team": "Bulls"}


def test_fields_that_cannot_be_learned_are_named_and_left_out():
    def example(title, a, b, **more):
        return f"<h1>{title}</h1><p><i>{a}</i><i>{b}</i></p>", {"title": title, "never": None, **more}

    learned = learn(
        example("Tea", "Red", "XL", either="Red", price=9.5),
        example("Jam", "Blue", "S", either="S", price=8.5),
    )
    assert [field["name"] for field in learned.fields] == ["title"]
    assert learned.failures == {
        "never": "no example has a value for it",
        "either": "no rule gives its value on every example and nothing else",
        "price": f'"9.5" is not on {ORIGIN}/p/1; "8.5" is not on {ORIGIN}/p/1',
    }


def test_a_slip_in_a_title_is_pointed_out_but_a_wrong_number_is_refused():
    def example(title, price, wanted_title, wanted_price):
        return f"<h1>{title}</h1><b>{price}</b>", {"title": wanted_title, "price": wanted_price}

    learned = learn(example("Blue mug", 5, "Blue mug", 5), example("Oak table", 91, "Oak tabel", 19))
    assert list(learned.failures) == ["price"]
    assert '"Oak tabel" is not on' in learned.doubts["title"]


@pytest.mark.parametrize("seed", range(6))
def test_products_and_listings_of_varied_shops_are_learned(seed):
    layout, items = Layout.at_random(seed), products(12, seed)
    names = [name for name in items[0].record(ORIGIN) if name not in layout.removed]
    pages = [(layout.product_page(each, items), each.record(ORIGIN, names)) for each in items]
    unrated = [pair for pair in pages if pair[1].get("rating", 0) is None]
    learned = learn(*[pair for pair in pages if pair not in unrated][:2], *unrated[:1])
    assert [apply(learned, markup) for markup, _ in pages] == [record for _, record in pages], learned.fields

    names = [name for name in LISTING_FIELDS if name in names]
    parts = [(items[:6], items[6:8]), (items[6:], items[:2])]
    lists = [
        (layout.listing_page(*part), {"items": [p.record(ORIGIN, names) for p in part[0]]}) for part in parts
    ]
    learned = learn(lists[0])
    assert apply(learned, lists[1][0]) == lists[1][1], learned.fields


@settings(max_examples=40)
@given(st.text(st.sampled_from("ab1 :'\"\\[]#.&<é\xa0-"), min_size=1, max_size=8), st.booleans())
def test_odd_names_and_labels_stay_text_in_selectors_and_yaml(odd, as_label):
    escaped = odd.replace("&", "&amp;").replace("<", "&lt;").replace('"', "&quot;")
    template = (
        f"<dl><dt>x{escaped}<dd>%s</dl>"
        if as_label
        else f'<p>no</p><p id="{escaped}" class="{escaped}">%s</p>'
    )
    assert apply(learn((template % "Tea", {odd + "n": "Tea"})), template % "Jam") == {odd + "n": "Jam"}
