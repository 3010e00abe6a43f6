import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagelake import cel
from pagelake.extraction import lenient_json
from pagelake.extraction.maps.compiler import compile_field, compile_map
from pagelake.schema.hints import HintedText, Hints
from tests.support.maps import page_of, records, value

JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**53), 2**53)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=10,
)


def script(data):
    return (
        f'<script type="application/ld+json">{data if isinstance(data, str) else json.dumps(data)}</script>'
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('\ufeff{"a": 1};', {"a": 1}),
        ('/*<![CDATA[*/{"a": "]]>"}/*]]>*/', {"a": "]]>"}),
        ('<![CDATA[{"a": [[1]]}]]>', {"a": [[1]]}),
        ('<!--{"a": "<!-- // -->"}-->', {"a": "<!-- // -->"}),
        ('{"a": [1,,2,], , "b": ",}",}', {"a": [1, 2], "b": ",}"}),
        ('{"a": "x"\n "b": {} "c": ["y" "z"]}', {"a": "x", "b": {}, "c": ["y", "z"]}),
        ('{"a": "12" pizza", "b": "the "best", they say"}', {"a": '12" pizza', "b": 'the "best", they say'}),
        ('{"a": "TV 55"", "b": ""Hi" there"}', {"a": 'TV 55"', "b": '"Hi" there'}),
        (r"""{"a": "it\'s C:\Users \x41"}""", {"a": r"it's C:\Users A"}),
        (r'{"a": "\ud83d\ude00 \ud83d"}', {"a": "😀 \ufffd"}),
        (
            "{a: 'it's', $b: undefined, c: !0, d: .5, e: NaN}",
            {"a": "it's", "$b": None, "c": True, "d": 0.5, "e": None},
        ),
        ('{"a": , "b": 2}', {"a": None, "b": 2}),
        ("{&quot;a&quot;: &quot;x &amp; y&quot;}", {"a": "x & y"}),
        ('{"a": 1}\n{"a": 2},{"a": 3}', [{"a": 1}, {"a": 2}, {"a": 3}]),
        ('{"a": "x", <!-- "b": 1, --> "c": 2}', {"a": "x", "c": 2}),
        ('{"a": 1}}', {"a": 1}),
    ],
)
def test_slips_of_syntax_are_mended(text, expected):
    assert lenient_json.loads(text) == expected


@pytest.mark.parametrize(
    "text",
    ["", "Error: no data", '{"a": 12', '{"a": "cut', '{"price": 1,299}', '{"a": {{price}}}', '[1,000]',
     "[1.2.3]", '{"price": 1 299}', '{"a": [1 299]}', '{"a": 1}, "b": 2}', '{"a": 1e999}'],
)  # fmt: skip
def test_what_would_need_a_guess_is_refused(text):
    with pytest.raises(ValueError, match="not JSON"):
        lenient_json.loads(text)


@given(JSON, st.booleans(), st.sampled_from([None, 1]))
def test_mending_never_changes_a_valid_part(data, ascii_only, indent):
    text = json.dumps(data, ensure_ascii=ascii_only, indent=indent)
    assert lenient_json.loads(f'// note\n{{"data": {text},}}') == {"data": data}


@pytest.mark.parametrize(
    "code",
    [
        'window.__STATE__ = {"é": "};", "n": 1}; run()',
        "if (window.__STATE__ == null) {}\nwindow['__STATE__']={é:'};',n:1,}",
        'var my__STATE__ = {"n": 2}; __STATE__ = __STATE__ || {}; const __STATE__ = {n: 1}',
        r"""self.__STATE__ = JSON.parse("{\"n\":1}")""",
        r"""init({__STATE__: JSON.parse('\x7b"n":1\x7d')})""",
    ],
)
def test_json_assigned_to_a_variable_is_read(code):
    body = f"<script>other = 1</script><script>{code}</script>"
    assert value(body, json="data.n", variable="window.__STATE__") == 1


@pytest.mark.parametrize(
    "code", ["price = 10 * count", "price = '1' + cents", "price = load()", "item.price = a"]
)
def test_a_variable_that_code_computes_has_no_value(code):
    assert value(f"<script>{code}</script>", json="data", variable="price") is None


def test_json_in_an_attribute_is_read():
    body = """<div data-item='{"sku": "A  1"}'></div>"""
    assert value(body, css="div", attribute="data-item", json="data.sku") == "A  1"
    assert value(body, xpath="//@data-item", json="data.sku") == "A  1"


def test_each_script_is_tried_until_one_gives_a_value():
    body = script({"sku": None}) + script({"sku": " "}) + script('{"a": 1}{"sku": 0}') + script({"sku": "B"})
    assert value(body, json="data.sku") == 0
    assert value(body, json="data.sku", all=True) == [0, "B"]


@pytest.mark.parametrize(
    ("data", "advice"), [({"@graph": [{"sku": 1}]}, '["@graph"]'), ([{"sku": 1}], "data[0]")]
)
def test_explain_points_into_a_graph_or_an_array(data, advice):
    (report,) = compile_map({"fields": [{"name": "sku", "json": "data.sku"}]}).explain(page_of(script(data)))
    assert advice in report["detail"]


def test_an_empty_array_is_the_value_only_if_no_script_has_more():
    assert value(script({"tags": []}), json="data.tags") == []
    assert value(script({"tags": []}) + script({"tags": ["a"]}), json="data.tags") == ["a"]


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ('{"name": "<é>"}'.encode(), "application/json"),
        ('{"name": "<é>"}'.encode("utf-8-sig"), "text/html"),
        ('{"name": "<é>"}'.encode("utf-16"), "application/vnd.api+json"),
        ('{"name": "<é>"}'.encode("latin-1"), "application/json; charset=ISO-8859-1"),
    ],
)
def test_a_json_response_is_read_whole(body, content_type):
    assert compile_field({"json": "data.name"}).value(page_of(body, content_type)) == "<é>"


def test_a_list_may_be_rooted_in_a_json_array():
    body = json.dumps({"shop": "S", "items": [{"n": "a", "sizes": [1, 2]}, None, {"n": "b", "sizes": []}]})
    sizes = {"name": "sizes", "root": {"json": "data.sizes"}, "item": {"json": "data * 10"}}
    items = {
        "name": "items",
        "root": {"json": "data.items"},
        "fields": [{"name": "n", "json": "data.n"}, sizes],
    }
    assert records(body, {"name": "shop", "json": "data.shop"}, items, rows="items") == [
        {"shop": "S", "n": "a", "sizes": [10, 20]},
        {"shop": "S", "n": "b", "sizes": []},
    ]


def test_a_root_that_is_one_object_gives_a_list_of_one():
    offers = value(
        script({"offers": {"price": 5}}), root={"json": "data.offers"}, item={"json": "data.price"}
    )
    assert offers == [5]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("data.cents / 100.0", 19.99),
        ("data.half * 2", 1.0),
        ('data.cents > 0 ? "paid" : null', "paid"),
        ("data.?gone.orValue(0)", 0),
        ("has(data.inner.a) && !has(data.inner.z) && size(data.inner) == 2", True),
        ('data["inner"].b + data.inner.a', 3),
        ("data.hinted.upperAscii()", "X"),
        ("data.pair.map(n, n + data.inner.a)", [2, 3]),
        ("data.nul", "a\ufffdb"),
        ("data.huge > 1.0", True),
        ('timestamp("2026-01-02T03:04:05Z")', "2026-01-02T03:04:05+00:00"),
    ],
)
def test_cel_takes_and_gives_plain_json(source, expected):
    data = {
        "cents": 1999,
        "half": 0.5,
        "inner": {"b": 2, "a": 1},
        "pair": (1, 2),
        "nul": "a\0b",
        "huge": 2**70,
    }
    data["hinted"] = HintedText("x", Hints())
    assert cel.Expression(source, ["data"]).evaluate({"data": data}) == expected


def test_an_object_from_cel_has_one_order_of_keys():
    data = dict.fromkeys("qwertyuiop", 1)
    assert list(cel.Expression("data", ["data"]).evaluate({"data": data})) == sorted(data)


@pytest.mark.parametrize("source", ["data.gone", "data.list[3]", "1.0 / 0.0", "data.?gone", "b'x'"])
def test_cel_with_no_json_value_raises(source):
    with pytest.raises(cel.CelError):
        cel.Expression(source, ["data"]).evaluate({"data": {"list": []}})


@pytest.mark.parametrize(
    ("source", "message"), [("sku", "variables here: data"), ("data.@id", r'\["@type"\]')]
)
def test_bad_cel_is_refused_with_advice(source, message):
    with pytest.raises(ValueError, match=message):
        cel.Expression(source, ["data"])
