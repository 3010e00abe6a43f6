import pytest

from pagelake import regexes
from pagelake.extraction.engine import Engine
from pagelake.extraction.page import Page

URL = "https://a.test/p/1?page=2"
ARTICLE = (
    "<nav><a href=/>Home</a></nav><main>one two three four five six - seven eight</main><script>x y</script>"
)
PRODUCT = '<script type="application/ld+json">{"@graph": [{"@type": ["Thing", "https://schema.org/Product"],}]}</script>'


def extract(page, *conditions):
    conditions = [{"kind": kind, "params": params} for kind, params in conditions]
    steps = [{"kind": "extractor", "params": {"kind": "raw"}}]
    return Engine.from_file(
        "f", {"labels": ["retail", "eu"], "conditions": conditions, "steps": steps}
    ).extract(page)


def page_of(html=ARTICLE):
    known = {"headers": {"x-tier": "gold"}, "labels": ["daily"], "context": {"rank": 3}}
    return Page(URL, html.encode(), "text/html; charset=utf-8", **known)


@pytest.mark.parametrize(
    ("kind", "passing", "failing", "reason"),
    [
        ("url_patterns", {"allow": [{"pathname": "/p/*"}]}, {"allow": "/q/*"}, "no allowed pattern"),
        ("url_patterns", {"deny": "/q/*"}, {"allow": "/p/*", "deny": {"search": "page=*"}}, "page=*"),
        ("regex_patterns", {"allow": [r"/p/\d+"]}, {"deny": ["page="]}, "the URL matches the denied regex"),
        ("regex_patterns", {"allow": "<main>", "target": "html"}, {"allow": "x y", "target": "text"}, "text"),
        ("host_labels", {"allow": ["eu", "us"]}, {"require": ["eu", "us"]}, 'lacks the label "us"'),
        ("host_labels", {"deny": "daily"}, {"deny": "retail"}, 'denied label "retail"'),
        ("url_labels", {"require": "daily"}, {"allow": "retail"}, "none of the labels retail"),
        ("heuristics", {"min_words": 9, "max_words": 9}, {"min_words": 10}, "word count 9 is below 10"),
        (
            "heuristics",
            {"max_link_density": 0.2},
            {"max_link_density": 0.2, "selector": "nav"},
            "1.0 is above",
        ),
        ("heuristics", {"min_text_density": 0.2}, {"min_text_density": 0.5}, "text density"),
        ("heuristics", {"structured_data": "no"}, {"structured_data": True}, "no structured data"),
    ],
)
def test_a_skipped_pages_reason_names_the_condition(kind, passing, failing, reason):
    assert extract(page_of(), (kind, passing)).status == "ok"
    skipped = extract(page_of(), (kind, failing))
    assert (skipped.status, skipped.rows) == ("skipped", [])
    assert skipped.reason.startswith(f"condition {kind}: ") and reason in skipped.reason


@pytest.mark.parametrize(
    "expression",
    [
        f"url == '{URL}' && host == 'a.test' && path == '/p/1' && query.page == '2'",
        "status == 200 && !rendered && content_type.startsWith('text/html')",
        "headers['x-tier'] == 'gold' && 'daily' in labels && 'eu' in host_labels",
        "context.rank < 5 && !has(context.other)",
    ],
)
def test_an_expression_sees_what_is_known_of_the_page(expression):
    assert extract(page_of(), ("expression", {"expression": expression})).status == "ok"
    assert extract(page_of(), ("expression", {"expression": f"!({expression})"})).status == "skipped"


@pytest.mark.parametrize("expression", ["context.other == 1", "context.rank"])
def test_an_expression_without_a_verdict_fails_the_page(expression):
    extraction = extract(page_of(), ("expression", {"expression": expression}))
    assert extraction.status == "failed" and expression in extraction.reason


def test_a_runaway_regex_fails_the_page(monkeypatch):
    monkeypatch.setattr(regexes, "MAX_SECONDS", 0.05)
    extraction = extract(page_of("a" * 5000), ("regex_patterns", {"deny": "(a|aa)+[^a]", "target": "html"}))
    assert extraction.status == "failed" and "backtracks" in extraction.reason


@pytest.mark.parametrize(
    "html", [PRODUCT, '<p itemscope itemtype="http://schema.org/Product">', "<p typeof=schema:Product>"]
)
def test_structured_data_is_found_by_type(html):
    for wanted, status in (
        (True, "ok"),
        (["Recipe", "product"], "ok"),
        ("Recipe", "skipped"),
        (False, "skipped"),
    ):
        assert extract(page_of(html), ("heuristics", {"structured_data": wanted})).status == status


def test_hidden_links_do_not_count():
    html = "<p>Plain words</p><div hidden><a href=/>A long hidden menu</a></div>"
    assert extract(page_of(html), ("heuristics", {"max_link_density": 0})).status == "ok"


def test_text_without_spaces_has_words():
    assert extract(page_of("<p>今日は晴れです。"), ("heuristics", {"min_words": 7})).status == "ok"


def test_a_page_refused_for_its_url_is_never_parsed():
    page = page_of()
    extraction = extract(
        page, ("fingerprint", {}), ("heuristics", {"min_words": 99}), ("url_patterns", {"deny": "*"})
    )
    assert "url_patterns" in extraction.reason
    assert "document" not in vars(page)
