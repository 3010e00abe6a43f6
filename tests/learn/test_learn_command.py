import json
import shlex

import pytest
import yaml

from tests.support.docs import code_blocks
from tests.support.redesign import Layout, products
from tests.support.site import Site

ITEMS = products(8)
LAYOUT = Layout(labels="dl", strike="del")


@pytest.fixture
def shop():
    pages = {f"/p/{each.number}": LAYOUT.product_page(each, ITEMS) for each in ITEMS}
    pages |= {
        f"/all/{n}": LAYOUT.listing_page(ITEMS[n * 4 : n * 4 + 4], ITEMS[7 - n * 7 :][:1]) for n in (0, 1)
    }
    with Site(pages) as site:
        yield site


def examples(item, *names):
    return [word for name in names for word in ("--example", f"{name}={getattr(item, name)}")]


def learn(lake, *words):
    lake.write("pagelake.yaml", "fetch: {rate: 0, allow_private: true, render: never}")
    return lake.cli("learn", *words)


def listed(lake, name, lines, encoding="utf-8"):
    text = ""
    for number, (markup, more) in enumerate(lines):
        (lake.folder / f"{name}{number}.html").write_text(markup)
        text += (
            json.dumps({"url": f"https://s.example/p/{number}", "file": f"{name}{number}.html", **more})
            + "\r\n"
        )
    (lake.folder / name).write_text(text, encoding=encoding)
    return lake.folder / name


def parsed(lake, host_file, pages):
    (lake.folder / "map.yaml").write_text(host_file)
    result = lake.cli("parse", "--pages", pages, "-f", lake.folder / "map.yaml")
    return [json.loads(line).get("record") for line in result.out.splitlines()]


def test_saved_pages_give_a_host_file_that_parse_accepts(lake):
    names = ["title", "price", "sku", "tags"]
    lines = [
        (LAYOUT.product_page(p, ITEMS), {"record": p.record("", names) | {"ean": "4006381"}}) for p in ITEMS
    ]
    result = learn(lake, "--pages", listed(lake, "some", [*lines[:2], (lines[2][0], {})], "utf-8-sig"))
    assert result.code == 0
    assert 'not learned: ean: "4006381" is not on' in result.err
    assert result.out.startswith("# not learned: ean")
    assert parsed(lake, result.out, listed(lake, "all", lines)) == [p.record("", names) for p in ITEMS]


def test_a_list_of_records_gives_rows_and_a_schema_on_request(lake):
    rows = [each.record("", ["title", "price"]) for each in ITEMS]
    pages = listed(lake, "rows", [(LAYOUT.listing_page(ITEMS, []), {"record": rows})])
    assert parsed(lake, learn(lake, "--pages", pages, "--schema", "offer").out, pages) == rows
    assert yaml.safe_load(learn(lake, "--pages", pages, "--schema", "offer", "--print-schema").out) == {
        "name": "offer",
        "schema": {
            "type": "object",
            "properties": {"title": {"type": "string"}, "price": {"type": "number"}},
            "required": ["title", "price"],
        },
    }


def test_each_kind_of_page_gets_a_pipeline_and_a_table(lake, shop):
    rows = [
        f"--example=2:{name}={getattr(item, key)}"
        for item in ITEMS[:2]
        for name, key in [("name", "title"), ("cost", "price")]
    ]
    urls = [shop.url(path) for path in ("/p/5", "/all/0", "/p/6")]
    result = learn(
        lake, *urls, *examples(ITEMS[5], "title", "price", "sku"), *rows, "--schema", "product", "--save"
    )
    assert result.code == 0, result.err
    assert lake.run(*map(shop.url, shop.pages)).code == 0
    assert lake.rows("SELECT title, price, sku FROM product ORDER BY page_url") == [
        each.record("", ["title", "price", "sku"]) for each in ITEMS
    ]
    assert lake.column("SELECT cost FROM site_all_items ORDER BY page_url, row_index") == [
        p.price for p in ITEMS
    ]
    assert lake.rows("SELECT * FROM rejects") == []


def test_one_item_of_a_listing_stands_for_all_its_rows(lake, shop):
    result = learn(lake, shop.url("/all/0"), *examples(ITEMS[1], "title", "price"))
    assert "gives 4 rows" in result.err


def test_a_field_given_once_for_each_url_is_no_list(lake, shop):
    words = [*examples(ITEMS[0], "title", "sku"), *examples(ITEMS[4], "title", "sku")]
    fields = yaml.safe_load(learn(lake, shop.url("/p/0"), shop.url("/p/4"), *words).out)["map"]["fields"]
    assert [(field["name"], "all" in field) for field in fields] == [("title", False), ("sku", False)]


def test_saving_keeps_the_hosts_settings_comments_and_other_maps(lake, shop):
    earlier = (
        "# Ours\nfetch: {rate: 0}  # they allow it\nschema_id: item\n"
        "conditions: [{kind: url_patterns, params: {allow: [/all/*]}}]\n"
        "map: {fields: [{name: title, css: h1}]}\n"
    )
    lake.map_titles().write("maps/127.0.0.1.yaml", earlier)
    assert learn(lake, shop.url("/p/0"), *examples(ITEMS[0], "sku"), "--schema", "code", "--save").code == 0
    assert (
        (lake.config / "maps/127.0.0.1.yaml")
        .read_text()
        .startswith("# Ours\nfetch: {rate: 0}  # they allow it\n")
    )
    assert (lake.config / "maps/127.0.0.1.yaml.bak").read_text() == earlier
    lake.run(shop.url("/p/1"), shop.url("/all/0"))
    assert (lake.titles(), lake.column("SELECT sku FROM code")) == (["All products"], [ITEMS[1].sku])


def test_an_existing_schema_is_used_and_never_changed(lake, shop):
    before = (lake.map_titles("other.example").config / "schemas/item.yaml").read_text()
    wrong = learn(lake, shop.url("/p/0"), "--example", f"titel={ITEMS[0].title}", "--schema", "item")
    assert wrong.code == 2
    assert '"title"' in wrong.err
    assert learn(lake, shop.url("/p/0"), *examples(ITEMS[0], "title"), "--schema", "item", "--save").code == 0
    assert (lake.config / "schemas/item.yaml").read_text() == before


def test_nothing_is_printed_or_saved_without_a_page_or_a_field(lake, shop):
    for path, told in (("/p/0", "no field could be learned"), ("/gone", "404")):
        result = learn(lake, shop.url(path), "--example", "title=Nowhere", "--save")
        assert (result.code, result.out, told in result.err) == (1, "", True)
    assert not (lake.config / "maps").exists()


@pytest.mark.parametrize(
    ("more", "told"),
    [
        ({}, 'has a "record"'),
        ({"record": "Tea"}, "bad:1: record must be an object"),
        ({"record": {"a": 1}, "file": "no"}, "no"),
    ],
)
def test_a_bad_list_is_a_usage_error(lake, more, told):
    result = learn(lake, "--pages", listed(lake, "bad", [("<h1>Tea</h1>", more)]))
    assert (result.code, told in result.err) == (2, True)


def test_the_manuals_example_gives_the_map_that_it_shows(lake):
    (markup,), (command, *_), (shown, *_) = (
        code_blocks("docs/learning.md", each) for each in ("html", "sh", "yaml")
    )
    with Site({"/products/blue-mug": markup}) as site:
        words = shlex.split(command.replace("\\\n", " ").replace("https://shop.example", site.origin))
        assert learn(lake, *words[2:]).out == shown
