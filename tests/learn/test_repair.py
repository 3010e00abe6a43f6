import json
from dataclasses import replace

import pytest

from pagelake.config.config import Config
from pagelake.extraction.engine import Engine
from pagelake.extraction.page import Page
from pagelake.learn.host_file import stored_maps
from pagelake.learn.kinds import marker
from pagelake.learn.repair.relearn import relearn
from pagelake.learn.view import View
from pagelake.learn.writing import as_yaml
from tests.support.redesign import (
    LISTING_FIELDS,
    LISTING_MAP,
    PRODUCT_MAP,
    SCHEMA,
    Layout,
    products,
    repriced,
)
from tests.support.site import Site

ORIGIN = "https://shop.example"
CONFIG = Config.load({"schemas/product.json": json.dumps(SCHEMA).encode()})
BEFORE = products(15)
AFTER = repriced(BEFORE)
REDESIGNS = {
    "renamed": Layout("renamed", strike="del"),
    "hashed, wrapped and reordered": Layout("hashed", 2, 3, "dl", "twin", related_first=True),
    "a field removed": Layout("renamed", 1, labels="table", same_brand_related=True, removed=("brand",)),
}


def records(items, origin, layout):
    return [each.record(origin) | dict.fromkeys(layout.removed) for each in items]


@pytest.mark.parametrize("redesign", REDESIGNS)
def test_a_redesigned_shop_is_repaired_with_no_wrong_value_and_no_request(lake, redesign):
    def table(name, where="TRUE"):
        rows = lake.rows(f"SELECT {', '.join(SCHEMA['properties'])} FROM {name} WHERE {where}")
        return sorted(rows, key=lambda row: row["title"][-3:])

    layout, host_file = REDESIGNS[redesign], "# Ours\nfetch: {render: never}\nschema_id: product\n"
    lake.write("schemas/product.json", json.dumps(SCHEMA))
    lake.write("maps/127.0.0.1.yaml", host_file + as_yaml({"map": PRODUCT_MAP}))
    with Site({f"/p/{p.number}": Layout().product_page(p, BEFORE) for p in BEFORE}) as site:
        assert lake.run(*map(site.url, site.pages)).code == 0
        site.pages = {f"/p/{p.number}": layout.product_page(p, AFTER) for p in AFTER}
        assert lake.run(*map(site.url, site.pages)).code == 1
        site.visits.clear()
        if redesign == "renamed":
            shown = lake.cli("repair", "127.0.0.1")
            assert any(f"{a.price} is now {b.price}" in shown.out for a, b in zip(BEFORE, AFTER, strict=True))
            assert "+variants:" in shown.out
            assert table("product") == records(BEFORE, site.origin, Layout())
        result = lake.cli("repair", "127.0.0.1", "--apply")
        assert (result.code, site.visits) == (0, [])
    assert table("product") == records(AFTER, site.origin, layout)
    first_job = "job_id = (SELECT arg_min(job_id, fetched_at) FROM pages)"
    assert table("product_history", first_job) == records(BEFORE, site.origin, Layout())
    assert ("Still broken: brand." in result.err) == bool(layout.removed)
    status = lake.cli("status")
    assert (status.code, "product.brand fell" in status.out) == ((1, True) if layout.removed else (0, False))
    assert (lake.config / "maps/127.0.0.1.yaml").read_text().startswith(host_file)


def test_a_required_field_that_stays_broken_is_said_to_keep_the_pages_rejected(lake):
    lake.write("schemas/product.json", json.dumps(SCHEMA | {"required": ["title", "brand"]}))
    lake.write("maps/127.0.0.1.yaml", as_yaml({"schema_id": "product", "map": PRODUCT_MAP}))
    with Site({}) as site:
        for layout in (Layout(), REDESIGNS["a field removed"]):
            site.pages = {f"/p/{p.number}": layout.product_page(p, BEFORE) for p in BEFORE[:6]}
            lake.run(*map(site.url, site.pages), "--render", "never")
    assert "requires brand, so the new pages are still rejected" in lake.cli("repair", "127.0.0.1").err


def test_a_layout_is_told_by_what_holds_the_heading_since_other_pages_may_lack_the_rest():
    old, new = "<div class=product><h1>A</h1></div><i class=tag>b</i>", "<div><h1>A</h1></div>"
    assert marker(*([View(Page(ORIGIN, each.encode()))] for each in (old, new))) == "div.product"


def repaired(data_map, *versions):
    """The findings, and a function that extracts with the repaired file. The versions go oldest first."""
    data = {"schema_id": "product", "map": data_map}
    histories = [
        [Page(f"{ORIGIN}/p/{n}", m.encode()) for m in each[::-1]]
        for n, each in enumerate(zip(*versions, strict=True))
    ]
    repair = relearn(next(stored_maps(data)), histories, CONFIG)
    engine = Engine.from_file("map.yaml", data | repair.params, CONFIG)

    def extract(pages):
        return [
            row.record for each in pages for row in engine.extract(Page(f"{ORIGIN}/p/0", each.encode())).rows
        ]

    return {each.path: each.status for each in repair.findings}, extract


def product_pages(layout, items):
    return [layout.product_page(each, items) for each in items]


def plain_pages(template, items):
    return [template.format(now=now, was=was) for was, now in zip(BEFORE, items, strict=True)]


def plain_repair(name, template, after=AFTER):
    """The field's status and values, after a redesign from the plainest page to `template`."""
    old = plain_pages(
        "<h1>{now.title}</h1><p class=price>${now.price}</p><p class=brand>{now.brand}</p>", BEFORE
    )
    new = plain_pages("<h1>{now.title}</h1>" + template, after)
    fields = [{"name": "title", "css": "h1"}, {"name": name, "css": f".{name}"}]
    statuses, extract = repaired({"fields": fields}, old, new)
    return statuses[name], [record.get(name) for record in extract(new)]


@pytest.mark.parametrize(
    "card",
    [
        "<div class=c><a href=/p>Other</a><b class=maker>{now.brand}</b></div>",
        "<div class=c><u>Other</u><b class=maker>{now.brand}</b></div>",
    ],
)
def test_a_removed_field_is_not_read_from_related_items_that_share_its_value(card):
    assert plain_repair("brand", f"<div>{card * 3}</div>") == ("broken", [None] * len(AFTER))


@pytest.mark.parametrize("wrapper", ["aside", "div class=add-to-cart"])
def test_a_price_that_moves_into_a_buy_box_is_followed(wrapper):
    _, prices = plain_repair("price", f"<{wrapper}><s>${{was.price}}9</s><b class=k3j1>${{now.price}}</b>")
    assert prices == [each.price for each in AFTER]


@pytest.mark.parametrize("stale", ["y7u8i", "price"])
def test_an_unmarked_earlier_price_on_every_page_is_never_taken_for_a_lower_new_one(stale):
    lowered = [replace(each, price=each.price // 2) if n % 5 == 1 else each for n, each in enumerate(BEFORE)]
    template = f"<div><span class={stale}>${{was.price}}</span><span class=z5x6c>${{now.price}}</span></div>"
    assert plain_repair("price", template, lowered)[1] == [each.price for each in lowered]


@pytest.mark.parametrize("stale", ["y7u8i", "price"])
@pytest.mark.parametrize("factors", [[0.8], [0.8, 0.9, 1.1], [1.1, 1.2, 1.1, 0.9]])
def test_new_prices_throughout_that_only_a_linked_sheet_marks_never_give_the_old_ones(stale, factors):
    cut = [replace(p, price=round(p.price * factors[n % len(factors)], 2)) for n, p in enumerate(BEFORE)]
    template = f"<div><span class={stale}>${{was.price}}</span><span class=z5x6c>${{now.price}}</span></div>"
    assert plain_repair("price", template, cut) == ("broken", [None] * len(cut))


def test_a_list_price_on_every_page_does_not_hide_the_price():
    old = plain_pages("<h1>{now.title}</h1><p class=price>${now.price}</p>", BEFORE)
    after = [replace(p, price=p.price // 2) if n % 5 == 1 else p for n, p in enumerate(BEFORE)]
    template = "<h1>{}</h1><p><b class=y7u8i>${:.2f}</b><b class=z5x6c>${:.2f}</b>"
    new = [
        template.format(p.title, was.price + 9 * (p == was), p.price)
        for was, p in zip(BEFORE, after, strict=True)
    ]
    _, extract = repaired(
        {"fields": [{"name": "title", "css": "h1"}, {"name": "price", "css": ".price"}]}, old, new
    )
    assert [record["price"] for record in extract(new)] == [each.price for each in after]


def test_a_repaired_price_is_ready_for_a_later_sale():
    old, new = (
        plain_pages(f"<h1>{{now.title}}</h1><p><b class={c}>${{now.price}}</b>", BEFORE)
        for c in ("price", "cost")
    )
    _, extract = repaired(
        {"fields": [{"name": "title", "css": "h1"}, {"name": "price", "css": ".price"}]}, old, new
    )
    assert (
        extract(["<h1>Tea</h1><p><b class='cost cost-was'>$9.00</b><b class=cost>$7.00</b>"])[0]["price"] == 7
    )


def only(*names):
    return {"fields": [field for field in PRODUCT_MAP["fields"] if field["name"] in ("title", *names)]}


@pytest.mark.parametrize(
    "layout",
    [
        Layout("hashed", strike="unmarked"),
        Layout("hashed", strike="sheet", sale_markup=True),
        Layout("none", strike="worded", was_first=False, money="USD {:.2f}"),
        Layout("hashed", strike="unmarked", json_ld="stale"),
        Layout("hashed", strike="unmarked", sale_markup=True, json_ld="fresh"),
        Layout(strike="twin"),
    ],
)
def test_the_previous_price_shown_beside_the_new_one_is_not_taken(layout):
    new = product_pages(layout, AFTER)
    _, extract = repaired(only("price"), product_pages(Layout(strike="none"), BEFORE), new)
    assert [record["price"] for record in extract(new)] == [each.price for each in AFTER]


@pytest.mark.parametrize(
    "layout", [Layout("hashed", strike="del"), Layout("hashed", strike="none", json_ld="fresh")]
)
def test_when_every_price_has_changed_the_page_itself_is_the_example(layout):
    after = repriced(BEFORE, every=1)
    new = product_pages(layout, after)
    _, extract = repaired(only("price"), product_pages(Layout(), BEFORE), new)
    assert [record["price"] for record in extract(new)] == [each.price for each in after]


def test_two_prices_that_nothing_tells_apart_give_null():
    new = product_pages(Layout("hashed", strike="unmarked", sale_markup=True), AFTER)
    _, extract = repaired(only("price"), product_pages(Layout(), BEFORE), new)
    assert all(
        record["price"] in (None, each.price) for record, each in zip(extract(new), AFTER, strict=True)
    )


@pytest.mark.parametrize("name", ["stock", "rating", "sku", "price"])
def test_a_removed_field_is_not_filled_from_a_banner_a_link_or_another_item(name):
    new = product_pages(Layout("hashed", related_first=True, removed=(name,)), AFTER)
    statuses, extract = repaired(only(name), product_pages(Layout(), BEFORE), new)
    assert statuses[name] == "broken"
    assert [record[name] for record in extract(new)] == [None] * len(AFTER)


def test_a_rule_that_now_reads_another_item_is_replaced():
    loose = {"fields": [{"name": "title", "css": "h1"}, {"name": "price", "css": ".price"}]}
    new = product_pages(Layout(related_first=True), AFTER)
    statuses, extract = repaired(loose, product_pages(Layout(), BEFORE), new)
    assert statuses == {"title": "intact", "price": "repaired"}
    assert [record["price"] for record in extract(new)] == [each.price for each in AFTER]


def test_changed_values_alone_are_no_fault():
    versions = (
        product_pages(Layout(), BEFORE),
        product_pages(Layout(strike="none"), repriced(BEFORE, every=1)),
    )
    assert set(repaired(PRODUCT_MAP, *versions)[0].values()) == {"intact"}


def test_fetches_that_were_broken_already_and_block_pages_are_passed_over():
    new = [page.replace('class="sku"', 'class="code"') for page in product_pages(Layout(), BEFORE)]
    latest = ["<h1>Access denied</h1>"] * 3 + new[3:]
    _, extract = repaired(only("sku"), product_pages(Layout(), BEFORE), new, new, latest)
    assert [record["sku"] for record in extract(new)] == [each.sku for each in BEFORE]


def test_pages_that_an_ab_test_left_alone_keep_their_map():
    old = product_pages(Layout(), BEFORE)
    new = product_pages(Layout("hashed", strike="del"), AFTER)[:7] + product_pages(Layout(), AFTER)[7:]
    _, extract = repaired(only("price", "sku"), old, new)
    assert [(r["price"], r["sku"]) for r in extract(new)] == [(each.price, each.sku) for each in AFTER]


def test_one_page_proves_nothing():
    statuses, _ = repaired(
        only("price"), product_pages(Layout(), BEFORE)[:1], product_pages(Layout("renamed"), BEFORE)[:1]
    )
    assert set(statuses.values()) == {"broken"}


@pytest.mark.parametrize("seed", [2, 4, 7, 8, 14])
def test_listings_are_repaired_although_items_move_come_and_go(seed):
    layout = Layout.at_random(seed)
    parts = [
        [*AFTER[n : n + 4][::-1], replace(AFTER[n], title=f"Novelty {n}", price=7.5 + n)] for n in (0, 5, 10)
    ]
    old = [Layout().listing_page(BEFORE[n : n + 5], []) for n in (0, 5, 10)]
    new = [layout.listing_page(part, parts[n - 1][:2]) for n, part in enumerate(parts)]
    _, extract = repaired(LISTING_MAP, old, new)
    names = [name for name in LISTING_FIELDS if name not in layout.removed]
    for pages, items in ((new, [each for part in parts for each in part]), (old, BEFORE)):
        assert [{name: r[name] for name in names} for r in extract(pages)] == [
            p.record("", names) for p in items
        ]


def test_without_a_map_or_an_earlier_fetch_the_cause_is_named(lake):
    with Site({"/": "<h1>Tea</h1>"}) as site:
        lake.map_titles().run(site.url())
    assert lake.cli("repair", "other.example")[::2] == (
        2,
        "pagelake: other.example has no map to repair; `pagelake learn` writes one\n",
    )
    result = lake.cli("repair", site.origin)
    assert (result.code, "run URLs that worked before" in result.err) == (1, True)
