import json

import pytest

from pagelake.config.config import Config
from pagelake.extraction.engine import Engine
from pagelake.extraction.maps.compiler import compile_map
from tests.support.maps import page_of

SCHEMA = {
    "type": "object",
    "required": ["title"],
    "properties": {
        "title": {"type": "string"},
        "price": {"type": "number"},
        "day": {"type": "string", "format": "date"},
    },
}
TITLE = {"name": "title", "css": "h1"}


def engine_for(**host_file):
    files = {"maps/shop.example.json": host_file, "schemas/product.json": SCHEMA}
    return Engine(Config.load({name: json.dumps(data).encode() for name, data in files.items()}))


def extract(body, *fields, **host_file):
    return engine_for(**{"schema_id": "product", "map": {"fields": fields}} | host_file).extract(
        page_of(body)
    )


def steps(kind, **params):
    return [{"steps": [{"kind": "extractor", "params": {"kind": kind, "params": params}}]}]


def test_a_map_that_matches_nothing_gives_a_reason_and_no_row():
    fields = [{"name": "title", "css": "main h1", "default": "?"}, {"name": "price", "constant": 1}]
    extraction = extract("<main>Access denied</main>", *fields)
    assert (extraction.rows, extraction.lacks_fields) == ([], True)
    assert extraction.reason.endswith(
        "the map matched nothing on this page "
        "(title: css main h1: nothing matches, although main does; the default is used)"
    )


def test_a_listing_with_no_items_gives_a_reason():
    cards = {"name": "cards", "root": ".card", "fields": [{"name": "price", "css": "b"}]}
    extraction = extract("<h1>Tea</h1>", map={"fields": [TITLE, cards], "rows": "cards"})
    assert extraction.rows == []
    assert "no items for rows: cards (cards: css .card: nothing matches)" in extraction.reason


@pytest.mark.parametrize(
    ("body", "when", "truly_empty"),
    [
        ("<h1>Tea</h1>", None, True),
        ("<ul></ul>", "ul", True),
        ("<p>Blocked", None, False),
        ("<h1>Blocked</h1>", "ul", False),
        ("<h1>Tea</h1><li><i>2</i>", None, False),
    ],
)
def test_an_emptied_listing_is_told_from_a_page_that_the_map_does_not_fit(body, when, truly_empty):
    cards = {"name": "cards", "root": "li", "fields": [{"name": "price", "css": "b"}]}
    reading = compile_map({"fields": [TITLE, cards], "rows": "cards", "when": when}).read(page_of(body))
    assert (reading.records, reading.truly_empty) == ([], truly_empty)


def test_each_row_is_validated_alone():
    cards = {"name": "cards", "root": "li", "fields": [TITLE, {"name": "price", "css": "b"}]}
    extraction = extract("<li><h1>A</h1><b>$2</b><li><b>$3</b>", map={"fields": [cards], "rows": "cards"})
    assert [(row.record["title"], row.record["price"]) for row in extraction.rows] == [("A", 2)]
    assert [reject.record["price"] for reject in extraction.rejects] == ["$3"]


@pytest.mark.parametrize(
    ("field", "price"),
    [
        ({"css": "b"}, 1299),
        ({"css": "b", "locale": "en-US"}, 1.299),
        ({"css": "meta", "attribute": "content"}, 1.299),
        ({"xpath": "//meta/@content", "transform": "strip"}, 1.299),
        ({"json": "data.price"}, 1.299),
        ({"json": "data.text", "regex": "nur (.*)"}, 1299),
        ({"css": "i", "locale": "en-US", "fallback": {"css": "b"}}, 1.299),
    ],
)
def test_the_locale_applies_to_prose_and_not_to_machine_values(field, price):
    data = '<script type="application/ld+json">{"price": "1.299", "text": "nur 1.299"}</script>'
    body = f'{data}<h1>T</h1><b>1.299</b><meta content="1.299">'
    extraction = extract(body, TITLE, {"name": "price", **field}, locale="de-DE")
    assert extraction.rows[0].record["price"] == price


def test_a_format_settles_an_ambiguous_date():
    extraction = extract("<h1>03/04/2026</h1>", TITLE, {"name": "day", "css": "h1", "format": "%d/%m/%Y"})
    assert extraction.rows[0].record["day"] == "2026-04-03"


@pytest.mark.parametrize(
    ("body", "title"),
    [
        ("<h1>new</h1><b>1</b>", "new"),
        ("<h2>old</h2><i>1</i>", "old"),
        ("<h1>new</h1><b>1</b><h2>old</h2><i>1</i>", "new"),
        ("<h1>Logo</h1><h2>old</h2><i>1</i>", "old"),
        ("<h1>Logo</h1><b>Sale</b><h2>old</h2><i>1</i>", "old"),
        ("<h1>new</h1><b>1</b><h3 id=beta>beta</h3>", "beta"),
        ("<h1>new</h1><h3>beta</h3>", "new"),
    ],
)
def test_the_variant_that_fits_the_page_best_is_used(body, title):
    old = {"fields": [{"name": "title", "css": "h2"}, {"name": "price", "css": "i"}]}
    beta = {"when": "#beta", "fields": [{"name": "title", "css": "h3"}]}
    extraction = extract(body, TITLE, {"name": "price", "css": "b"}, variants=[old, beta])
    assert [row.record["title"] for row in extraction.rows] == [title]


@pytest.mark.parametrize(
    ("params", "schema"), [({}, "product"), ({"validate": True}, "product"), ({"validate": False}, None)]
)
def test_host_data_map_runs_the_stored_map(params, schema):
    (row,) = extract("<h1>T</h1>", TITLE, pipelines=steps("host_data_map", **params)).rows
    assert (row.schema, row.extractor, row.record["title"]) == (schema, "host_data_map", "T")


def test_host_data_map_says_when_no_map_is_stored():
    extraction = Engine(Config()).extract(page_of("<h1>T</h1>"), pipelines=steps("host_data_map"))
    assert extraction.status == "failed"
    assert "shop.example has no stored map" in extraction.reason


def test_rows_may_stand_beside_an_inline_map():
    pipelines = steps("data_map", map={"fields": [TITLE | {"all": True}]}, rows="title")
    assert len(Engine(Config()).extract(page_of("<h1>A</h1><h1>B</h1>"), pipelines=pipelines).rows) == 2


@pytest.mark.parametrize(
    ("title", "selectors"),
    [
        ({"css": "h1::text"}, ["h1"]),
        ({"css": ["h1", "h2"]}, ["h1, h2"]),
        ({"xpath": ["//h1", "//h2/text()"]}, ["//h1 | //h2/text()"]),
        ({"css": "h1", "fallback": {"json": "data.name"}}, []),
    ],
)
def test_a_browser_waits_only_for_what_a_required_field_cannot_do_without(title, selectors):
    fields = [{"name": "title", **title}, {"name": "price", "css": "b"}]
    assert (
        engine_for(schema_id="product", map={"fields": fields}).required_selectors("shop.example")
        == selectors
    )


@pytest.mark.parametrize(
    ("field", "found", "detail"),
    [
        ({"css": ["h2", "li"]}, True, "css li: 2 matches"),
        ({"xpath": "//ul/li[@id]/b"}, False, "nothing matches, although //ul/li does"),
        ({"css": "p"}, False, "1 match, but empty"),
        ({"css": "li", "attribute": "id"}, False, "without the attribute"),
        ({"css": "li", "regex": r"\d"}, False, 'the regex does not fit "a"'),
        ({"json": "data.sku"}, False, 'not JSON: an early end at character 2; Key not found in map : "sku"'),
        ({"json": "data", "variable": "STATE"}, False, "no script assigns to STATE"),
        ({"context": "k"}, False, "no context"),
        ({"label": "ISBN"}, False, "no text starts with this label"),
        ({"root": "li", "item": {"css": "b"}}, True, "a value in 1 of 2 items; in the first without one"),
        ({"root": "li", "item": {"css": "li"}}, False, "matches the item itself"),
        ({"root": "li", "item": {"xpath": "//b"}}, True, "start it with .//"),
        ({"root": "ol > li", "item": {"css": "b"}}, False, "css ol > li: nothing matches"),
    ],
)
def test_explain_says_what_matched_or_why_nothing_did(field, found, detail):
    scripts = '<script type="application/ld+json">{</script><script type="application/ld+json">{}</script>'
    page = page_of(f"{scripts}<ul><li><b>a</b><li>b</ul><p>")
    report = compile_map({"fields": [{"name": "f", **field}]}).explain(page)[-1]
    assert (report["field"], report["found"]) == ("f", found)
    assert detail in report["detail"]
