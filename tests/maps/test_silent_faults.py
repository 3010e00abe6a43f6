"""Pages on which the plain reading would be a wrong value that looks right."""

import pytest

from pagelake.extraction.outcome import ExtractionError
from tests.support.maps import records, value


def json_ld(text):
    return f'<script type="application/ld+json">{text}</script>'


@pytest.mark.parametrize("step", [{}, {"regex": r"[\d.,]+"}, {"locale": "en-US"}])
@pytest.mark.parametrize(
    "markup",
    [
        "$19<sup>99</sup>",
        "$1,299<sup><b>99</b></sup>",
        "<span>19</span><span class=cents>99</span> €",
        "4.5<sup>2</sup>",
        "10<sup>3</sup>",
    ],
)
def test_cents_and_footnotes_do_not_become_digits_of_the_number(markup, step):
    assert isinstance(value(f"<p>{markup}</p>", css="p", type="number", **step), str)


@pytest.mark.parametrize(
    ("markup", "number"),
    [
        ("<sup>$</sup>19<sup>.99</sup>", 19.99),
        ("<span>19.</span><sup>99</sup>", 19.99),
        ("<span>1</span><span>299</span> €", 1299),
        ("$<b>12</b>99.50", 1299.5),
        ("<i>1</i><i>2</i><i>9</i>", 129),
    ],
)
def test_other_numbers_may_span_elements(markup, number):
    assert value(f"<p>{markup}</p>", css="p", type="number") == number


def test_the_parts_of_a_price_can_be_joined():
    joined = 'concat(//p/text(), ".", //sup)'
    assert value("<p>$19<sup>99</sup></p>", xpath=joined, type="number") == 19.99


@pytest.mark.parametrize(
    ("expression", "wanted"),
    [
        ("data.cents / 100", 19.99),
        ("(data.cents + 1) / 800", 2.5),
        ("int(data.cents / 100)", 19),
        ("data.sizes[size(data.sizes) / 2]", "m"),
        ('"a/b/" + string(data.cents)', "a/b/1999"),
        ("data.cents / 0", None),
    ],
)
def test_division_of_json_numbers_keeps_the_fraction(expression, wanted):
    assert value(json_ld('{"cents": 1999, "sizes": ["s", "m", "l"]}'), json=expression) == wanted


def test_a_code_with_no_quotes_keeps_its_zeros():
    assert value(json_ld('{"gtin": 0012345, "a": 1}'), json="data.gtin") == "0012345"


@pytest.mark.parametrize("field", [{"css": "li"}, {"root": "li", "fields": [{"name": "b", "css": "b"}]}])
def test_a_match_below_the_depth_of_the_tree_is_no_missing_value(field):
    body = "<h1>Top</h1>" + "<div>" * 600 + "<li><b>Deep</b></li>"
    assert value(body, css="h1") == "Top"
    with pytest.raises(ExtractionError, match="nested 512 deep"):
        records(body, {"name": "title", "css": "h1"}, {"name": "deep", **field})


def test_a_constant_may_stand_under_params():
    assert value("", source={"type": "constant", "params": {"value": 3}}) == 3


@pytest.mark.parametrize(
    "test",
    ['g["@type"] == "Product"', "g.name=='Lamp'", 'g["@type"] == "Product" && g.name != "g.name == "'],
)
def test_an_item_that_lacks_the_key_does_not_stop_a_filter(test):
    graph = '{"@graph": [{"@id": "#logo"}, {"@type": []}, {"@type": "Product", "name": "Lamp", "sku": 7}]}'
    assert value(json_ld(graph), json=f'data["@graph"].filter(g, {test})[0].sku') == 7
