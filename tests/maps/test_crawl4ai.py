"""Each schema runs through the installed crawl4ai and through pagelake."""

import json
import subprocess

import pytest

from benchmarks import map_peers
from benchmarks.maps import python_of
from benchmarks.peers import QUIET_ENVIRONMENT
from pagelake.config.config import Config
from pagelake.errors import ConfigError
from pagelake.extraction.engine import Engine
from tests.support.maps import URL, page_of

PAGE = """<!doctype html><html><body>
<div class="card" data-id="1"><h2>Green Tea</h2><span class="price">Now $12.50 (was $15)</span>
  <a href="/p/17?x=1" rel="next">Hello<b>big</b> world</a>
  <img src="https://cdn.example/1.png"><img alt="second">
  <p class="note"></p><p class="note">later</p>
  <div class="maker"><span>Acme</span><i>1920</i></div>
  <ul><li data-k="s"><b>S</b><u><i>x</i></u></li><li data-k="l"><b>L</b></li><li></li></ul></div>
<div class="card" data-id="2"><h2>Oolong</h2><span class="price">Sold out</span></div>
<div class="card"></div>
<table><tr class="lot"><td>Lamp</td></tr><tr class="gap"></tr><tr class="info x"><td><em>7</em></td></tr>
<tr class="lot"><td>Rug</td></tr></table>
</body></html>"""


def field(name, selector=None, type="text", **more):
    return {"name": name, "type": type, **({"selector": selector} if selector else {}), **more}


def cards(*fields, base=".card", **more):
    return {"name": "Cards", "baseSelector": base, "fields": list(fields), **more}


SIZE = [field("k", type="attribute", attribute="data-k"), field("size", "b")]
XPATH = "//div[@class='card']"
SAME = {
    "text": cards(field("title", "h2", description="ignored"), field("gone", "h9")),
    "default": cards(field("title", "h2", default="none"), field("n", "h9", default=0)),
    "first match only": cards(
        field("alt", "img", "attribute", attribute="alt"), field("note", ".note"), field("t", "h2")
    ),
    "base fields": cards(
        field("title", "h2"), baseFields=[field("id", type="attribute", attribute="data-id")]
    ),
    "name twice": cards(field("a", ".maker i"), field("a", "h9"), baseFields=[field("a", "h2")]),
    "html": cards(field("title", "h2", "html")),
    "transforms": cards(*(field(name, "h2", transform=name) for name in ("lowercase", "uppercase", "strip"))),
    "regex": cards(
        field("now", ".price", "regex", pattern=r"(?<=\$)([\d.]+)", default="?"), field("t", "h2")
    ),
    "regex groups": cards(
        *(field(f"g{n}", ".price", "regex", pattern=r"(\d+)\.(\d+)", group=n) for n in (0, 2))
    ),
    "type list": cards(
        field("id", "a", ["attribute", "regex"], attribute="href", pattern=r"^/p/(\d+)"),
        field("tag", "h2", ["html", "regex"], pattern=r"<(\w+)", transform="uppercase"),
    ),
    "nested": cards(field("maker", ".maker", "nested", fields=[field("name", "span"), field("gone", "h9")])),
    "list": cards(field("sizes", "li", "list", fields=SIZE)),
    "nested list": cards(
        field(
            "sizes", "li", "nested_list", fields=[*SIZE, field("u", "u", "nested", fields=[field("i", "i")])]
        )
    ),
    "source": cards(field("name", "td"), field("bids", "em", source="+ tr.info", default="0"), base="tr.lot"),
    "source of a list": cards(
        field("all", "em", "list", source="+ .info", fields=[field("n")]), field("name"), base="tr.lot"
    ),
    "contains": cards(
        field("price", "h2:-soup-contains('Tea') + span"), field("size", ":scope > ul li:nth-child(2)")
    ),
    "xpath": cards(
        field("title", ".//h2"),
        field("from the top", "//span[@class='price']"),
        field("bare", "h2"),
        field("bare with a test", "span[@class='price']"),
        field("descendants", "ul b"),
        field("src", "./img[1]", "attribute", attribute="src"),
        field("sizes", ".//li", "list", fields=SIZE),
        base=XPATH,
    ),
    "xpath source": cards(
        field("name", "./td"), field("bids", ".//em", source="+ tr.info"), base="//tr[@class='lot']"
    ),
}
# The schema's one field, then its value from crawl4ai and from pagelake. docs/crawl4ai.md explains each.
DIFFERENT = {
    "words stay apart": (cards(field("v", "a")), "Hellobigworld", "Hellobig world"),
    "blocks part words": (cards(field("v", ".//ul"), base=XPATH), "SxL", "Sx L"),
    "links are absolute": (
        cards(field("v", "a", "attribute", attribute="href")),
        "/p/17?x=1",
        "https://shop.example/p/17?x=1",
    ),
    "attributes are text": (cards(field("v", "a", "attribute", attribute="rel")), ["next"], "next"),
    "a regex needs no group": (cards(field("v", ".price", "regex", pattern=r"\d+")), None, "12"),
    "an XPath may end in an attribute": (cards(field("v", "./@data-id"), base=XPATH), None, "1"),
    "tables have a tbody": (cards(field("v", "td"), base="tbody > .lot"), None, "Lamp"),
}


IN_THEIR_ENVIRONMENT = """
import json, runpy, sys
build = runpy.run_path(sys.argv[1])["crawl4ai"]
url, page, schemas = json.load(sys.stdin)
json.dump({name: build(schema)(url, page.encode()) for name, schema in schemas.items()}, sys.stdout)
"""


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    schemas = SAME | {name: schema for name, (schema, _, _) in DIFFERENT.items()}
    printed = subprocess.check_output(
        [python_of("crawl4ai"), "-P", "-c", IN_THEIR_ENVIRONMENT, map_peers.__file__],
        input=json.dumps([URL, PAGE, schemas]).encode(),
        env=QUIET_ENVIRONMENT | {"CRAWL4_AI_BASE_DIRECTORY": str(tmp_path_factory.mktemp("crawl4ai"))},
    )
    return json.loads(printed)


def extraction_of(schema):
    return Engine.from_file("schema.json", json.dumps(schema, indent=1).encode()).extract(page_of(PAGE))


def ours(schema):
    return [row.record for row in extraction_of(schema).rows]


def test_schemas_give_the_records_that_crawl4ai_gives(theirs):
    assert all(theirs[name] for name in SAME)
    assert {name: ours(schema) for name, schema in SAME.items()} == {name: theirs[name] for name in SAME}


def test_the_differences_are_the_documented_ones(theirs):
    values = {
        name: (theirs[name][0]["v"] if theirs[name] else None, ours(schema)[0]["v"])
        for name, (schema, _, _) in DIFFERENT.items()
    }
    assert values == {name: (their, our) for name, (_, their, our) in DIFFERENT.items()}


def test_a_blank_match_does_not_pass_for_a_required_value():
    schema = {"type": "object", "required": ["note"], "properties": {"note": {"type": "string"}}}
    host_file = cards(field("note", ".note"), field("title", "h2"), schema_id="card")
    files = {"maps/shop.example.json": host_file, "schemas/card.json": schema}
    config = Config.load({name: json.dumps(data).encode() for name, data in files.items()})
    assert Engine(config).extract(page_of(PAGE)).status == "rejected"


def test_defaults_alone_make_no_record():
    extraction = extraction_of(cards(field("title", "h9", default="?")))
    assert extraction.rows == []
    assert "matched nothing on this page (baseSelector.title: css h9: nothing matches" in extraction.reason


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"name": "v", "type": "computed", "expression": "a + b"}, "compute it with CEL"),
        ({"name": "v", "type": "text", "selecter": "h2"}, 'did you mean "selector"'),
        (field("v", "h2["), "invalid CSS selector"),
        (field("v", "a", "attribute"), 'missing key "attribute"'),
        (field("v", "a", "regex", pattern="("), "invalid regex"),
        (field("v", "a", "regex", pattern="a", group=2), "no group 2"),
        (field("v", "li", "list"), "needs fields"),
        (field("v", "a", ["regex", "text"], pattern="a"), "and then regex"),
        (field("v", "a", source="~ tr"), "a later sibling"),
    ],
)
def test_a_schema_that_crawl4ai_would_fail_on_silently_is_refused_with_its_line(wrong, message):
    with pytest.raises(ConfigError, match=rf"schema\.json\D+(?:1\d|[5-9])\b.*{message}"):
        extraction_of(cards(wrong))
