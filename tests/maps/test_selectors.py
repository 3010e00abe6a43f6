import random
from itertools import product

import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from pagelake import html

PAGE = html.parse_text(
    """<table><tr id=r1 class="a b"><th>Unit  price</th><td>5 <i>net</i> each<script>x()</script></td>
    <tr id=r2><th>It's, "new"</th><td><a href=/x>go</a></td><tr id=r3 class=b><th>End</table>"""
)


def found(expression, node=PAGE):
    matches = html.Selector(expression).all(node)
    return [html.text_of(each) if isinstance(each, html.Node) else each for each in matches]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('th:contains("Unit price") + td', ["5 net each"]),
        ("th:contains(price) ~ td i", ["net"]),
        ("th:-soup-contains('End')", ["End"]),
        (r"""th:contains("It's, \"new\"") + td a::attr(href)""", ["/x"]),
        ("tr:has(th:contains(End))::attr(id)", ["r3"]),
        ("tr:not(:contains(net)):not(.b) a", ["go"]),
        ('a[title=":contains(x)"]', []),
        ("td::text", ["5 ", " each"]),
        ("#r1 td ::text", ["5 ", "net", " each"]),
        ("i::text, a::text", ["net", "go"]),
        ("tr[id!=r1]::attr(id)", ["r2", "r3"]),
        ('//tr[has-class("a", "b")]/@id', ["r1"]),
        ("//td//text()", ["5 ", "net", " each", "go"]),
        ("//script//text()", ["x()"]),
        ("count(//tr)", [3]),
    ],
)
def test_the_habits_of_other_tools_work(expression, expected):
    assert found(expression) == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("> th", ["Unit price"]),
        ("+ tr a", ["go"]),
        ("~ .b", ["End"]),
        (":scope::attr(id)", ["r1"]),
        ("::attr(id)", ["r1"]),
        ("tr", []),
        (":contains(Unit)", ["Unit price"]),
    ],
)
def test_css_can_start_from_the_item(expression, expected):
    assert found(expression, PAGE.select_one("#r1")) == expected


@pytest.mark.parametrize(
    "expression",
    ["//a", ".//a", ".", "..", "./td", "td/a", "@href", "td[2]", "(//a)[1]", "text()", "self::a", "a[@b]"],
)
def test_xpath_is_told_from_css(expression):
    assert html.is_xpath(expression)


@pytest.mark.parametrize(
    "expression",
    [
        "h1",
        ".a",
        "a[href^=/x]",
        '[href="a@b/c"]',
        r".w-1\/2",
        "p::text",
        ".parent::text",
        ":not(a)",
        "a:contains(1/2)",
    ],
)
def test_css_is_told_from_xpath(expression):
    assert not html.is_xpath(expression)


@pytest.mark.parametrize(
    ("expression", "kind", "message"),
    [
        ("li:eq(2)", None, "use :nth-child"),
        ("a::before", None, "only ::text and ::attr"),
        ("a::text, b", None, "a list of selectors"),
        ("//a", "css", "looks like XPath"),
        ("div.a > #b", "xpath", "looks like CSS"),
        ("//none[a and uper-case(.)]", None, "unknown function 'uper-case'"),
        ("//none[contains(.)]", None, "takes 2 arguments"),
        ("//none[@a = $b]", None, "unbound variable"),
        ("//a[", None, "invalid XPath"),
        ("", None, "invalid CSS"),
    ],
)
def test_a_bad_selector_is_refused_before_any_page(expression, kind, message):
    with pytest.raises(ValueError, match=message):
        html.Selector(expression, kind)


TAGS = "div p b i a table tr td li ul h1 span select option form svg button".split()
TOKENS = st.one_of(
    st.builds(
        "<{}{}>".format, st.sampled_from(TAGS), st.sampled_from(["", " class=x", ' class="x y" id=z', "/"])
    ),
    st.sampled_from(TAGS).map("</{}>".format),
    st.sampled_from(["t", " ", "&amp;", "<br>", "<!--c-->", "<", "<script>a<b</script>"]),
)
MARKUP = st.lists(TOKENS, min_size=5, max_size=30).map(lambda tokens: "<!doctype html>" + "".join(tokens))
COMPOUND = st.builds(
    "{}{}".format,
    st.sampled_from(["*", "*", "div", "p", "b", "td", "li"]),
    st.sampled_from(
        [
            "",
            "",
            ".x",
            "#z",
            "[class~=y]",
            ":first-child",
            ":last-of-type",
            ":nth-child(2n)",
            ":not(.x)",
            ":has(b)",
        ]
    ),
)
CSS = COMPOUND | st.builds(
    "{}{}{}".format, COMPOUND, st.sampled_from([" ", " > ", " + ", " ~ ", ", "]), COMPOUND
)


@settings(max_examples=300)
@given(MARKUP, CSS)
def test_trees_and_css_matches_agree_with_selectolax(markup, selector):
    ours, theirs = html.parse(markup.encode()), LexborHTMLParser(markup)
    assert ours.root.html == theirs.root.html
    matches = {node.mem_id: node.html for node in theirs.css(selector) if node.tag != "html"}
    assert [node.html for node in html.Selector(selector).all(ours.root)] == list(matches.values())


STEP = st.builds(
    "{}{}".format,
    st.sampled_from(
        ["following-sibling::*", "following-sibling::p", "preceding::b", "..", ".//*", "ancestor::*"]
    ),
    st.sampled_from(
        ["", "[1]", "[2]", "[@class][1]", "[last()]", "[1][@id]", "[../b]", "[. = //b]", "[count(//b)]"]
    ),
).filter(lambda step: not step.startswith("..["))


@settings(max_examples=200)
@given(
    MARKUP, st.lists(STEP, min_size=1, max_size=2), st.sampled_from(["{}", "{}/@class", "*[{}]", "{} | b"])
)
def test_rewriting_an_xpath_for_safety_never_changes_its_matches(markup, steps, shape):
    expression = shape.format("/".join(steps))
    selector = html.Selector(expression, "xpath")
    for node in html.parse_text(markup).select("*"):
        assert selector.all(node) == turbohtml.XPath(expression)(node)


ODD_TAGS = ["p", "b", "a", "svg", "math", "title", "script", "x-y", "linearGradient", "noscript", "x:a"]
ODD_ATTRIBUTES = [
    *["", "", ' class="x"', ' class="y  x"', ' CLASS="X"', ' class="x-1 é"', ' class=""', ' href="x"'],
    *[' xlink:href="x"', ' viewBox="x"', ' type="X"', ' class="a\'b"'],
]
FIRST_TESTS = [
    *["", "[1]", "[last()]", "[@class]", "[@href]", "[@viewbox]", "[@type='X']", "[not(@class)]"],
    *['[@class="x"]', "[@class = '']", "[@class='y  x'][2]", '[@class="a\'b"]', "[@href='x']"],
    *["[contains(@class, 'é')]", "[contains(@class,'')]", "[starts-with(@class, 'x-')]"],
    *["[contains(concat(' ', normalize-space(@class), ' '), ' x ')]", "[@class='x' or @href]"],
    "[@class!='x']",
]


def odd_pages(choose, count):
    def element(depth):
        tag = choose.choice(ODD_TAGS)
        inside = (choose.choice(["t", " ", "<!--c-->", "", ""]) or element(depth - 1) for _ in range(depth))
        return f"<{tag}{choose.choice(ODD_ATTRIBUTES)}>{''.join(inside)}</{tag}>"

    for _ in range(count):
        markup = "".join(element(3) for _ in range(6))
        yield html.parse_text(markup)
        yield html.parse_xml(f'<r xmlns:x="x" xmlns:xlink="l">{markup}</r>'.encode(), "text/xml")


@pytest.mark.parametrize(
    "shape", ["//{}", ".//{}/@class", "(//{})[2]", "//{}/b | //a", "count(//{}//b)", "//{}/text() = 't'"]
)
def test_starting_an_xpath_from_candidates_never_changes_its_matches(shape):
    pages = list(odd_pages(random.Random(3), 40))
    for tag, test in product(
        ["*", "html", "p", "a", "title", "x-y", "lineargradient", "node()"], FIRST_TESTS
    ):
        expression = shape.format(tag + test)
        ours, theirs = html.Selector(expression, "xpath"), turbohtml.XPath(expression)
        for page in pages:
            expected = theirs(page)
            assert ours.all(page) == (expected if isinstance(expected, list) else [expected]), expression


@pytest.mark.parametrize("ending", ["", "::text", " ::text", "::attr(class)", " ::attr(href)"])
def test_the_first_match_is_the_first_of_all_matches(ending):
    selectors = [html.Selector(start + ending) for start in ["p", "*", ".x", "script", "p > b", ":scope"]]
    for page in odd_pages(random.Random(4), 40):
        for node, selector in product([page, *page.select("p")], selectors):
            assert selector.first(node) == next(iter(selector.all(node)), None)
