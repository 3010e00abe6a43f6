import pytest

from pagelake.extraction.outcome import ExtractionError
from tests.support.markup import URL, record_of, result_of, script


def product(name, price, **more):
    return {"@type": "Product", "name": name, "offers": {"@type": "Offer", "price": price}, **more}


def tile(name, price, inside="", heading="h3"):
    return f"""<div itemscope itemtype="https://schema.org/Product">
      <{heading} itemprop="name">{name}</{heading}>{inside}
      <p itemprop="offers" itemscope itemtype="https://schema.org/Offer"><b itemprop="price">{price}</b>
      </div>"""


def listed(*items):
    return {"@type": "ItemList", "itemListElement": [{"@type": "ListItem", "item": item} for item in items]}


KETTLE, MUG, TEAPOT = product("Steel Kettle", 30), product("Blue Mug", 5), product("Teapot", 12)
HEADING = "<h1>Steel Kettle</h1>"
TAGS = '<meta property="og:title" content="Steel Kettle"><meta property="og:price:amount" content="30">'
MAIN = {
    "named by the heading": script(MUG, KETTLE, TEAPOT) + HEADING,
    "named by the title": "<title>Steel Kettle | Shop</title>" + script([MUG, KETTLE]),
    "at the page's URL": script(MUG, KETTLE | {"url": "/p/kettle/"}),
    "at the canonical URL": '<link rel=canonical href="/k">' + script(MUG, KETTLE | {"@id": "/k#product"}),
    "the page's main entity": script(MUG, {"@type": "ItemPage", "mainEntity": KETTLE}),
    "the main entity by reference": script(
        [MUG | {"@id": "#a"}, KETTLE | {"@id": "#b"}, {"@type": "WebPage", "mainEntity": {"@id": "#b"}}]
    ),
    "after a list": script(listed(MUG, TEAPOT), KETTLE),
    "after a list of references": script({"@graph": [MUG | {"@id": "#a"}, listed({"@id": "#a"}), KETTLE]}),
    "holding related items": script({"isRelatedTo": [MUG], "isSimilarTo": TEAPOT} | KETTLE),
    "beside one with a longer name": script(product("Steel Kettle Filter", 3), KETTLE) + HEADING,
    "beside one with a shorter name": script(product("Kettle", 3), KETTLE) + HEADING,
    "beside one that is elsewhere": script(MUG | {"url": "/p/mug"}, KETTLE),
    "beside a review widget's stub": script({"@type": "Product", "name": "Steel Kettle"}, KETTLE) + HEADING,
    "among tiles": tile("Blue Mug", 5) + tile("Steel Kettle", 30, heading="h1") + tile("Teapot", 12),
    "among tiles with headings": tile("Blue Mug", 5, heading="h1")
    + tile("Steel Kettle", 30, heading="h1") + "<title>Steel Kettle</title>",
    "after a section": f'<div class="related-products">{tile("Mug", 5)}</div>' + tile("Steel Kettle", 30),
    "beside a tile that the title also names": script(KETTLE | {"url": URL}) + tile("Kettle", 3)
    + "<h1>Our best kettle</h1>",
    "stated twice in other words": script(KETTLE) + tile("Ann Steel Kettle", "?", heading="h1"),
    "around a tile": tile("Steel Kettle", 30, inside=tile("Blue Mug", 5)),
    "in JSON-LD beside tiles": tile("Blue Mug", 5) + tile("Teapot", 12) + script(KETTLE),
    "in microdata beside JSON-LD": script(MUG) + tile("Steel Kettle", 30, heading="h1"),
    "in Open Graph beside tiles": tile("Blue Mug", 5) + tile("Teapot", 12) + TAGS,
    "in Open Graph beside one tile": tile("Blue Mug", 5) + TAGS,
    "inside its offer": script(
        {"@type": "Offer", "price": 30, "itemOffered": {"@type": "Product", "name": "Steel Kettle"}}
    ),
}  # fmt: skip
NO_MAIN = {
    "a list": "<h1>Kitchen</h1>" + script(listed(KETTLE, MUG)),
    "a list of one": "<h1>Kitchen</h1>" + script(listed(KETTLE)),
    "loose items": "<h1>Kettle</h1>" + script(KETTLE, product("Glass Kettle", 40)),
    "linking to the listing": "<h1>Kitchen</h1>" + script(KETTLE | {"url": URL}, MUG | {"url": URL}),
    "tiles": '<meta property="og:type" content="product"><meta property="og:title" content="Kitchen">'
    + tile("Steel Kettle", 30) + tile("Blue Mug", 5),
    "tiles with headings": tile("Steel Kettle", 30, heading="h1") + tile("Blue Mug", 5, heading="h1"),
    "an advertised item": "<h1>About our company</h1>" + script(KETTLE | {"url": "/p/other"}),
    "an item in the sidebar": f"<h1>Contact</h1><aside>{tile('Steel Kettle', 30)}</aside>",
    "another type": script({"@type": "Recipe", "name": "Tea"}),
    "broken scripts": '<script type="application/ld+json">{"@type": "Product", "na</script>'
    + script(5, None, "x"),
}  # fmt: skip


@pytest.mark.parametrize("markup", MAIN.values(), ids=MAIN)
def test_the_main_item_is_picked(markup):
    record = record_of(markup)
    assert (record["name"], record["price"]) == ("Steel Kettle", 30)


@pytest.mark.parametrize("markup", NO_MAIN.values(), ids=NO_MAIN)
def test_a_page_with_no_main_item_gives_a_reason_and_no_row(markup):
    result = result_of(markup)
    assert result.rows == []
    assert "schema.org Product" in result.reason


def test_statements_of_one_item_complete_each_other():
    markup = script({"@type": "Product", "name": "Steel Kettle", "sku": "K1"}) + tile("Steel Kettle", "$30")
    markup += (
        '<meta property="og:type" content="product"><meta property="product:availability" content="in stock">'
    )
    assert record_of(markup) == {"name": "Steel Kettle", "price": 30, "sku": "K1", "availability": "InStock"}


@pytest.mark.parametrize("other", ["Steel Kettle Lid", "Steel Kettle 2", "Kettle"])
def test_a_related_item_fills_no_gap_in_the_main_one(other):
    markup = HEADING + script({"@type": "Product", "name": "Steel Kettle"}) + tile(other, 5)
    assert record_of(markup) == {"name": "Steel Kettle"}


def test_of_one_events_dates_only_the_pages_own_is_taken():
    dates = [
        {"@type": "MusicEvent", "name": "Gig", "startDate": f"2026-03-0{day}", "url": f"/gig/{day}"}
        for day in (4, 5)
    ]
    assert (
        record_of("<h1>Gig</h1>" + script(dates), "Event", "https://a.example/gig/5")["start_date"]
        == "2026-03-05"
    )
    assert record_of("<h1>Gig</h1>" + script(dates), "Event", "https://a.example/gig") is None


def test_references_that_multiply_are_refused():
    offers = {"@id": "#all", "offers": [{"price": 1}] * 2000}
    with pytest.raises(ExtractionError, match="@id references"):
        result_of(script(offers, KETTLE | {"offers": [{"@id": "#all"}] * 2000}))


def test_references_in_a_circle_end():
    steps = {"@id": "#s", "@type": "HowToSection", "itemListElement": [{"@id": "#s"}]}
    recipe = {
        "@id": "#r",
        "@type": "Recipe",
        "name": {"@id": "#r"},
        "headline": "Tea",
        "recipeInstructions": steps,
    }
    assert record_of(script(recipe | {"mainEntity": {"@id": "#r"}}), "Recipe") == {"name": "Tea"}
