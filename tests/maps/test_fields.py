import random
import re
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagelake.config.problems import Problem, problems_of
from pagelake.extraction.maps.compiler import compile_map
from pagelake.extraction.maps.model import Item, Map
from tests.support.maps import page_of, records, value

LISTING = """<h1>Tea</h1>
<section><h2>Green</h2><table><tr><th>Size</th></tr><tr><td>S</td></tr><tr><td>L</td></tr></table></section>
<section><h2>White</h2></section>
<section><table><tr><td>M</td></tr></table></section>"""
SIZES = {"name": "sizes", "root": "tr", "fields": [{"name": "size", "css": "td"}]}
KINDS = {"name": "kinds", "root": "section", "fields": [{"name": "name", "css": "h2"}, SIZES]}


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ({"css": "p"}, "one two 3"),
        ({"css": "p", "first": True}, ""),
        ({"css": "p", "all": True}, ["one two 3", "four 55"]),
        ({"css": ["h1", "b", "p"]}, "two"),
        ({"css": "h1", "all": True}, []),
        ({"css": "h1", "default": "none"}, "none"),
        ({"css": "h1", "fallback": [{"json": "data.x"}, {"xpath": "//b", "regex": "t(.)"}]}, "w"),
        ({"css": "p", "regex": r"\d\d"}, "55"),
        ({"css": "p", "regex": r"(\d)", "all": True}, ["3", "5", "5"]),
        ({"css": "p", "regex": {"pattern": r"(?<=four )(?P<n>\d)(\d)", "group": "n"}}, "5"),
        ({"css": "p", "regex": "(five)|(four)"}, "four"),
        ({"css": "p", "regex": r"\d+", "type": "integer"}, 3),
        ({"css": "b", "type": "integer"}, "two"),
        ({"css": "b", "transform": "uppercase"}, "TWO"),
        ({"css": "p", "accessor": {"recursive": False}}, "one 3"),
        ({"css": "p", "accessor": {"type": "text_node", "index": 2}}, "two"),
        ({"css": "p", "accessor": {"type": "text_node", "index": -1}}, "3"),
        ({"css": "p", "accessor": {"type": "text_node", "index": 4}}, None),
        ({"xpath": "//b/following-sibling::text()"}, "3"),
        ({"css": "b", "accessor": "html"}, '<b class="x  y">two</b>'),
        ({"css": "b", "accessor": {"type": "html", "inner": True}}, "two"),
        ({"css": "b", "attribute": "CLASS"}, "x  y"),
        ({"xpath": "count(//p)"}, 3),
        ({"xpath": "number(//b)"}, None),
        ({"xpath": "boolean(//h1)"}, False),
        ({"xpath": "//comment()"}, "note"),
        ({"within": "p:nth-of-type(2)", "css": "b"}, "two"),
        ({"within": "h1", "css": "b"}, None),
        ({"fields": [{"name": "a", "css": "b"}, {"name": "z", "css": "h1"}]}, {"a": "two", "z": None}),
        ({"root": "p", "item": {"css": "b"}}, [None, "two", None]),
        ({"root": "//b", "first": True, "fields": [{"name": "c", "attribute": "class"}]}, {"c": "x  y"}),
        ({"root": "h1", "first": True, "fields": [{"name": "c", "css": "b"}]}, None),
        ({"root": ["h1", "b"], "item": {"css": ":scope"}}, ["two"]),
        ({"source": {"type": "constant", "value": False}}, False),
        (
            {"source": [{"type": "context", "key": "x"}, {"kind": "selector", "params": {"selectors": "b"}}]},
            "two",
        ),
    ],
)
def test_a_field_reads_its_value(field, expected):
    assert (
        value('<p> </p><p>one <b class="x  y">two</b> 3</p><!-- note --><p>four 55</p>', **field) == expected
    )


@pytest.mark.parametrize(
    "field",
    [
        {"css": "a", "attribute": "href"},
        {"css": "a", "attribute": "HREF"},
        {"css": "a::attr(href)"},
        {"css": "img", "attribute": "src"},
        {"css": "img", "attribute": "data-src", "absolute": True},
        {"xpath": "//a/@href"},
        {"xpath": "(//a[@href != ' ']/attribute::href)[1]"},
        {"xpath": "string(//img/@src)"},
        {"xpath": "normalize-space((//img/@src)[1])"},
        {"xpath": "//video/@poster | //img/@src"},
        {"xpath": "//img/@*"},
        {"xpath": "//img/@*[name() = 'src']"},
    ],
)
def test_links_come_out_absolute_however_they_are_selected(field):
    body = """<base href="/c/"><a href=" "></a><a href="\n../é x?a=1&copy=2"></a>
    <img src="/é x?a=1&amp;copy=2" data-src="/é x?a=1&copy=2">"""
    assert value(body, **field) == "https://shop.example/%C3%A9%20x?a=1&copy=2"


def test_other_values_are_not_taken_for_links():
    body = '<a href="x" title="t">text</a><a href="mailto:a@b.example"></a><a href="http://["></a>'
    assert value(body, xpath="//a[@href]/@title | //a/text()", all=True) == ["t", "text"]
    assert value(body, xpath="concat('#', //a/@href)") == "#x"
    assert value(body, css="a", attribute="href", absolute=False) == "x"
    assert value(body, css="a::attr(href)", all=True)[1:] == ["mailto:a@b.example", "http://["]


@pytest.mark.parametrize(
    ("table", "rows"),
    [
        ("<tr><td>a<td>1<tr><td>b", [("a", "1"), ("b", None)]),
        ("<td>a<td>1", [("a", "1")]),
        ("stray<form><tr><td>a</td></form><td>1</tr><p>note</p>", [("a", "1")]),
        ("<tr><td><b>a<td>1<tr><td>b</b><td>&#160;", [("a", "1"), ("b", None)]),
        ("<tr><td>a<table><tr><td>x<td>y</table><td>1", [("a x y", "1")]),
        ("<tr><td>a<td>1</tr><tfoot><tr><td>sum<td>3</tfoot><tr><td>b<td>2", [("a", "1"), ("b", "2")]),
        ("<template><tr><td>{{a}}</td></tr></template><tr><td>a<td>0", [("a", "0")]),
    ],
)
def test_sloppy_tables_read_as_a_browser_builds_them(table, rows):
    fields = [{"name": "a", "css": "> td:first-child"}, {"name": "b", "xpath": "td[2]"}]
    items = value(f"<table>{table}</table>", root="/html/body/table/tbody/tr", fields=fields)
    assert [(item["a"], item["b"]) for item in items] == rows


def test_context_is_read_by_key_or_path():
    fields = [{"name": key, "context": key} for key in ("a.b", "c.d", "n", "blank", "gone.x")]
    page = page_of("", context={"a.b": "1", "c": {"d": "2"}, "n": 0, "blank": ""})
    expected = {"a.b": "1", "c.d": "2", "n": 0, "blank": None, "gone.x": None}
    assert compile_map({"fields": fields}).records(page) == [expected]


def test_rows_carry_the_enclosing_fields_and_an_items_own_win():
    assert records(
        LISTING, {"name": "name", "css": "h1"}, {"name": "n", "constant": 1}, KINDS, rows="kinds.sizes"
    ) == [
        {"n": 1, "name": "Green", "size": "S"},
        {"n": 1, "name": "Green", "size": "L"},
        {"n": 1, "name": None, "size": "M"},
    ]


def test_an_item_with_nothing_from_the_page_is_no_row_but_keeps_its_place_in_a_list():
    sizes = SIZES | {"fields": [*SIZES["fields"], {"name": "unit", "css": "i", "default": "g"}]}
    assert [row["size"] for row in records(LISTING, sizes, rows="sizes")] == ["S", "L", "M"]
    assert [item["size"] for item in records(LISTING, sizes)[0]["sizes"]] == [None, "S", "L", "M"]


def test_rows_may_come_from_plain_values_or_json():
    assert records(LISTING, {"name": "kind", "css": "h2", "all": True}, rows="kind") == [
        {"kind": "Green"},
        {"kind": "White"},
    ]
    body = '{"a": [{"n": 1, "b": [{"m": 2}, {"m": 3}]}]}'
    assert records(body, {"name": "a", "json": "data.a"}, rows="a.b") == [{"n": 1, "m": 2}, {"n": 1, "m": 3}]


@pytest.mark.parametrize(
    ("data", "path", "message"),
    [
        ({"cs": "a"}, ("cs",), 'did you mean "css"'),
        ({}, (), "say where the value is"),
        ({"css": ["a", "b["]}, ("css", 1), "invalid CSS"),
        ({"css": "a", "xpath": "//a"}, ("xpath",), "goes under fallback"),
        ({"css": "a", "constant": 1}, ("css",), "do not go together"),
        ({"label": "a", "attribute": "href"}, ("attribute",), "do not go together"),
        ({"json": "data.a", "attribute": "x"}, ("attribute",), "needs css or xpath"),
        ({"xpath": "//a/text()", "attribute": "href"}, ("xpath", 0), "needs an element"),
        ({"css": "a", "accessor": {"name": "href"}}, ("css", 0), "type attribute"),
        ({"css": "a", "regex": "("}, ("regex",), "invalid regex"),
        ({"css": "a", "regex": {"pattern": "a", "group": 1}}, ("regex", "group"), "no group 1"),
        ({"css": "a", "locale": "xx-YY"}, ("locale",), "not a known locale"),
        ({"css": "a", "format": "uri"}, ("format",), "goes in the schema"),
        ({"variable": "x"}, ("variable",), "goes with json"),
        ({"css": "li", "fields": [{"name": "b", "css": "b"}]}, ("css",), "with root"),
        ({"root": "li"}, (), "item or fields"),
        ({"item": {"css": "b"}}, (), 'missing key "root"'),
        ({"root": "//a/@href", "item": {"css": "b"}}, ("root",), "selects elements"),
        ({"root": {"json": "data"}, "item": {"css": "b"}}, ("item", "css", 0), "items are JSON"),
        ({"source": {"kind": "css", "params": {}}}, ("source", 0, "kind"), "'xpath', 'selector', 'json'"),
        (
            {"source": {"kind": "xpath", "params": {"expression": "."}}},
            ("source", 0, "params", "expression"),
            "takes",
        ),
        ({"source": {"type": "context"}}, ("source", 0), "takes key"),
    ],
)
def test_a_wrong_field_is_refused_with_its_place(data, path, message):
    with pytest.raises(Problem, match=re.escape(message)) as caught:
        compile_map({"fields": [{"name": "a", **data}]})
    assert caught.value.path == ("fields", 0, *path)


def test_every_wrong_field_is_reported_at_once():
    with pytest.raises(Problem) as caught:
        compile_map(
            {"fields": [{"name": "a", "css": "["}, {"name": "a", "css": "b"}, {"name": "c", "json": "x"}]}
        )
    assert [problem.path[1] for problem in problems_of(caught.value)] == [0, 1, 2]


@pytest.mark.parametrize(("rows", "message"), [("kind", 'mean "kinds"'), ("kinds.name", "needs a list")])
def test_rows_must_name_a_list(rows, message):
    with pytest.raises(Problem, match=message):
        compile_map({"fields": [KINDS], "rows": rows})


WORDS = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=6)
SHAPES = st.recursive(
    st.sampled_from(["css", "xpath", "long", "attribute"]),
    lambda inner: st.lists(inner, min_size=1, max_size=3),
    max_leaves=6,
)


def field_for(shape, name):
    if isinstance(shape, list):
        inner = [field_for(each, f"{name}-{number}") for number, each in enumerate(shape)]
        return {"name": name, "root": f".{name}", "item": {"fields": inner}}
    selectors = [{"expression": ".absent"}, {"expression": f".{name}", "accessor": {"type": "text"}}]
    return {"name": name} | {
        "css": {"css": f".{name}"},
        "xpath": {"xpath": f".//*[@class='{name}']/text()"},
        "long": {"source": {"type": "extractor", "kind": "selector", "params": {"selectors": selectors}}},
        "attribute": {"css": f".{name}", "attribute": "title"},
    }[shape]


def planted(draw, shape, name):
    """Markup, and the value that it holds for this field."""
    if not isinstance(shape, list):
        word = draw(st.none() | WORDS)
        text = escape(word or "")
        return (
            f'<p class="{name}" title="{text}"> {text}\n</p>' if word or draw(st.booleans()) else ""
        ), word
    markup, items = "", []
    for _ in range(draw(st.integers(0, 2))):
        parts = {f"{name}-{n}": planted(draw, each, f"{name}-{n}") for n, each in enumerate(shape)}
        markup += f'<div class="{name}">{"".join(part for part, _ in parts.values())}</div>'
        items.append({key: held for key, (_, held) in parts.items()})
    return markup, items


@given(SHAPES, st.data())
def test_any_map_gives_back_what_was_planted_in_a_page(shape, data):
    markup, expected = planted(data.draw, shape, "f")
    compiled = compile_map({"fields": [{"name": "title", "css": "h1"}, field_for(shape, "f")]})
    assert compiled.records(page_of(f"<h1>T</h1>{markup}")) == [{"title": "T", "f": expected}]


def test_each_row_of_a_long_list_is_what_its_item_gives_alone():
    parts = [
        "",
        "",
        "<b></b>",
        "<b>x</b>",
        "<i>1</i>",
        "<u><i></i></u>",
        "<u><i>2</i></u>",
        "<a href=/x></a>",
    ]
    fields = [
        {"name": "a", "css": "b", "fallback": [{"css": "a::attr(href)"}, {"constant": "none"}]},
        {"name": "b", "css": "b", "first": True},
        {"name": "c", "css": "u i", "all": True},
        {"name": "d", "root": "u", "fields": [{"name": "n", "css": "i", "default": "0"}]},
        {"name": "e", "within": "u", "css": "i", "regex": r"\d"},
    ]
    compiled = compile_map({"rows": "r", "fields": [{"name": "r", "root": "li", "fields": fields}]})
    choose = random.Random(6)
    items = [f"<li>{''.join(choose.choices(parts, k=2))}</li>" for _ in range(600)]
    alone = [record for item in items for record in compiled.records(page_of(item))]
    assert 200 < len(alone) < 500
    assert compiled.records(page_of("".join(items))) == alone


SCRAPS = st.sampled_from(
    ["p", "//p", "data", "a.b", "(", "", "html", "%d", True, False, None, 0, [], {}, ["p"]]
)
KEYS = st.sampled_from(sorted({field.alias or name for name, field in Item.model_fields.items()} - {"name"}))
JUMBLES = st.recursive(
    st.dictionaries(KEYS, SCRAPS, min_size=1, max_size=3).map(lambda keys: {"name": "a"} | keys),
    lambda inner: st.builds(
        lambda outer, root, item: outer | root | {"fields": [item]},
        st.just({"name": "a"}) | inner,
        st.sampled_from([{}, {"root": "p"}, {"root": {"json": "data"}}]),
        inner,
    ),
    max_leaves=3,
)


@given(JUMBLES, st.sampled_from([None, None, "a", "a.a"]))
def test_any_jumble_of_keys_is_refused_or_runs_and_explains_itself(field, rows):
    try:
        compiled = compile_map({"fields": [field], "rows": rows})
    except Problem as problem:
        assert problem.message
        assert problem.path[0] in Map.model_fields
        return
    for page in (page_of("<p>a<p>"), page_of('[{"p": 1}, "a"]')):
        reading = compiled.read(page)
        assert bool(reading.records) != bool(reading.reason)
        assert all(report["detail"] for report in compiled.explain(page))
