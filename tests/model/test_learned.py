import json
from concurrent.futures import ThreadPoolExecutor

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagelake.catalog.publish import publish
from pagelake.config.files import read_folder
from pagelake.extract.stage import ExtractStage
from pagelake.extraction.asking.learned import Miss, Params, build
from pagelake.extraction.asking.shelf import Shelf
from pagelake.extraction.extractor import Scope
from pagelake.extraction.page import Page
from pagelake.frontier.jobs import has_ended, new_job
from pagelake.local.laptop import local_ports
from pagelake.local.queues import MemoryQueues
from pagelake.model.stage import ModelStage
from pagelake.raw.bundle import Bundle, new_bundle_key
from pagelake.raw.capture import Capture
from tests.model import shop
from tests.model.shop import configure, expected, map_writer, new_page, old_page, parse, prices, run
from tests.support.claude import message, pages_in, proposal


def old_pages(numbers, **options):
    return {number: old_page(number, **options) for number in numbers}


@pytest.mark.usefixtures("real_workers")
def test_a_thousand_pages_in_two_layouts_cost_two_generations_and_reprocess_none(lake, claude, site):
    claude.answers = [map_writer]
    configure(lake, "learned")
    result = run(lake, site, {n: (new_page if n % 2 else old_page)(n) for n in range(1000)})
    assert result.code == 0, result.err
    assert prices(lake) == expected(range(1000))
    assert len(claude.requests) == 2
    assert "Model: learned: 2 calls to claude-sonnet" in result.err
    assert lake.rows("SELECT page_host, purpose, calls, input_tokens, output_tokens FROM model_usage") == [
        {"page_host": "127.0.0.1", "purpose": "learned", "calls": 2, "input_tokens": 200, "output_tokens": 40}
    ]

    site.visits = []
    assert "1,000 ok" in lake.cli("reprocess").err
    assert (prices(lake), len(claude.requests), site.visits) == (expected(range(1000)), 2, [])

    [saved] = (lake.path / "model/maps/127.0.0.1").iterdir()
    for page in (old_page(7), new_page(7)):
        assert parse(lake, page, "-f", saved)[1][0]["record"] == {"title": "Item 7", "price": 7.5}
    assert len(claude.requests) == 2


def test_misses_in_many_workers_at_once_make_one_call_though_every_message_comes_twice(lake, claude):
    claude.answers = [map_writer]
    configure(lake, "learned")
    queues = MemoryQueues()
    ports = local_ports(lake.path, queues)
    publish(ports, read_folder(lake.config))
    job = new_job(ports, "fetch")
    for start in range(0, 1000, 125):
        bundle = Bundle()
        for n in range(start, start + 125):
            bundle.add(
                Capture(f"http://127.0.0.1/{n}", job.id, 1.8e9, http_status=200, body=old_page(n).encode())
            )
        ports.objects.put(new_bundle_key(ports.now()), bundle.data())

    def deliver(queue, body):
        (ExtractStage if queue == "extract" else ModelStage)(local_ports(lake.path, queues)).handle(body)

    with ThreadPoolExecutor(8) as workers:
        while len(queues):
            waiting = [(queue, body) for queue in ("extract", "model") for body in queues.take(queue)]
            list(workers.map(deliver, *zip(*waiting * 2, strict=True))) if waiting else None
    assert has_ended(ports, job.id)
    assert len(claude.requests) == 1
    assert prices(lake) == expected(range(1000))
    assert lake.column("SELECT count(*) FROM item_history") == [1000]


def test_bad_selectors_go_back_with_their_faults_until_they_hold(lake, claude, site):
    def with_price(selector):
        def answer(request):
            written = map_writer(request)
            written["fields"][1]["selector"] = selector
            return written

        return answer

    claude.answers = [with_price("span["), with_price(".cost"), with_price("footer"), map_writer]
    configure(lake, "learned")
    assert run(lake, site, old_pages(range(6))).code == 0
    assert prices(lake) == expected(range(6))
    corrections = [turn["content"] for turn in claude.requests[3]["messages"][2::2]]
    assert "invalid CSS selector" in corrections[0]
    assert "price: finds nothing on any page" in corrections[1]
    assert 'price: gives "Since 1990", where you expected "$' in corrections[2]


def test_a_map_that_holds_only_on_the_pages_shown_is_sent_back_with_another(lake, claude, site):
    def overfitted(request):
        titles = [page.split('h1.name"')[1].split('"')[0] for page in pages_in(request)]
        return proposal(title=(f"//h1[.='{titles[0]}' or .='{titles[1]}']", titles[0]))

    claude.answers = [overfitted, map_writer]
    configure(lake, "learned")
    run(lake, site, old_pages(range(6)))
    assert [len(pages_in(request)) for request in claude.requests] == [2, 3]
    assert prices(lake) == expected(range(6))


def test_selectors_for_the_sites_frame_are_no_map(lake, claude, site):
    claude.answers = [proposal(title=("title", "Shop"))]
    configure(lake, "learned", retries=1)
    assert run(lake, site, old_pages(range(5))).code == 1
    assert (prices(lake), len(claude.requests)) == ({}, 2)
    assert all("every page gives the same record" in reason for _, reason in lake.outcomes().values())


@pytest.mark.parametrize(
    ("answer", "params", "calls", "reason"),
    [
        (message("", "refusal"), {}, 1, "the model declined to answer"),
        (message('{"fields": [', "max_tokens"), {}, 1, "cut off at max_tokens"),
        ("I would rather talk.", {"retries": 2}, 3, "not a JSON object"),
        (
            proposal(title=(".no", "x")),
            {"usage_limits": {"total_tokens_limit": 200}},
            2,
            "total_tokens_limit",
        ),
        (proposal(absent=[1, 2]), {}, 1, "finds no such record"),
    ],
)
def test_a_layout_that_gets_no_map_is_paid_for_once(lake, claude, site, answer, params, calls, reason):
    claude.answers = [answer]
    configure(lake, "learned", **params)
    run(lake, site, old_pages(range(20)))
    assert "20 rejected" in lake.cli("reprocess").err
    assert len(claude.requests) == calls
    assert [status for status, why in lake.outcomes().values() if reason in why] == ["rejected"] * 20

    claude.answers = [map_writer]
    configure(lake, "learned", additional_instructions="Look at the heading.")
    assert "20 ok" in lake.cli("reprocess").err
    assert "Look at the heading." in claude.requests[-1]["system"]
    assert prices(lake) == expected(range(20))


ODD_TEXTS = st.sampled_from(
    ["", "h1", "span", "//", "//h1", ":scope", "(", "\ud800", "\0", "a.b", ".", "title", "price", "items",
     "items.title", "count(//p)", "h1::text", "data", "data.x[", "…", "title.title", "true()", "/"]
)  # fmt: skip
ODD_FIELDS = st.fixed_dictionaries(
    {"name": ODD_TEXTS, "selector": ODD_TEXTS},
    optional={
        "many": st.booleans(),
        **dict.fromkeys(("attribute", "label", "json", "regex", "example"), ODD_TEXTS),
    },
)


@given(
    st.lists(ODD_FIELDS, max_size=3),
    st.sampled_from(["", "items", "title", "."]),
    st.sampled_from([None, "body"]),
)
def test_any_answer_settles_its_page_with_something_that_can_be_stored(fields, rows, scope):
    learner = build(Params(schema=shop.SCHEMA, retries=0, scope=scope), Scope(None))
    page, shelf = Page("http://shop.example/1", old_page(1).encode()), Shelf()
    answer = {"text": json.dumps({"fields": fields, "rows": rows}), "failure": None, "model": "m"}
    learner.study([learner.verdict(page, shelf)], shelf, lambda question: answer)
    assert not isinstance(learner.verdict(page, Shelf.of(orjson.loads(orjson.dumps(shelf.data())))), Miss)


@pytest.mark.parametrize("fallback", ["llm", {"kind": "llm", "params": {"input_format": "fit_markdown"}}])
def test_the_fallback_reads_pages_that_get_no_map(lake, claude, site, fallback):
    claude.answers = [message("", "refusal"), shop.reader]
    configure(lake, "learned", fallback=fallback)
    assert run(lake, site, old_pages(range(4))).code == 0
    assert prices(lake) == expected(range(4))
    assert lake.column("SELECT calls FROM model_usage ORDER BY purpose") == [1, 4]


def test_a_block_page_is_neither_a_hit_nor_a_sample(lake, claude):
    claude.answers = [map_writer]
    configure(lake, "learned")
    pages = [shop.BLOCK_PAGE, old_page(1), shop.BLOCK_PAGE, old_page(2)]
    with (lake.folder / "list.jsonl").open("w") as listed:
        for number, page in enumerate(pages):
            (lake.folder / f"{number}.html").write_text(page)
            print(json.dumps({"url": f"http://127.0.0.1/{number}", "file": f"{number}.html"}), file=listed)
    result = lake.cli("parse", "--pages", lake.folder / "list.jsonl")
    assert [json.loads(line)["status"] for line in result.out.splitlines()] == [
        "failed",
        "ok",
        "failed",
        "ok",
    ]
    assert len(claude.requests) == 1
    assert "denied" not in json.dumps(claude.requests)
    assert "Model: learned: 1 call" in result.err


def test_an_optional_field_gone_null_is_looked_at_again(lake, claude, site):
    claude.answers = [map_writer]
    configure(lake, "learned")
    run(lake, site, old_pages(range(5)))
    run(lake, site, old_pages(range(5, 10), price=False))
    run(lake, site, old_pages(range(10, 15), price=False))
    assert len(claude.requests) == 2, "that pages may have no price is settled once"
    run(lake, site, old_pages(range(15, 20), price_class="amount"))
    assert len(claude.requests) == 3, "but not for markup that is new"
    lake.cli("reprocess")
    assert len(claude.requests) == 3
    assert prices(lake) == expected(range(20)) | dict.fromkeys(expected(range(5, 15)))


def test_a_null_that_cannot_be_settled_is_reported(lake, claude, site):
    claude.answers = [map_writer, message("", "refusal")]
    configure(lake, "learned")
    run(lake, site, old_pages(range(3)))
    run(lake, site, old_pages(range(3, 6), price_class="moved"))
    assert len(claude.requests) == 2
    assert list(prices(lake).values()).count(None) == 3
    assert lake.column("SELECT count(*) FROM rejects WHERE kept AND errors[1] LIKE 'price: not found%'") == [
        3
    ]


def test_a_page_of_another_kind_is_no_hit_though_it_has_the_required_field(lake, claude, site):
    claude.answers = [map_writer, proposal(absent=[1])]
    configure(lake, "learned")
    run(lake, site, old_pages(range(3)))
    run(lake, site, {"about": shop.FRAME.format("<h1 class=name>About us</h1><p class=story>Long ago")})
    assert (prices(lake), len(claude.requests)) == (expected(range(3)), 2)
    assert "finds no such record" in lake.outcomes(site.origin)["/p/about"][1]


def test_a_full_cache_evicts_nothing_and_says_what_to_do(lake, claude, site):
    claude.answers = [map_writer]
    configure(lake, "learned", max_variants=1)
    run(lake, site, old_pages(range(3)))
    run(lake, site, {n: new_page(n) for n in range(3, 6)})
    assert (len(claude.requests), prices(lake)) == (1, expected(range(3)))
    assert "raise max_variants" in lake.outcomes(site.origin)["/p/4"][1]


@pytest.mark.parametrize(
    ("change", "calls"),
    [({"retries": 1}, 1), ({"cache_tag": "x"}, 2), ({"kvs_cache_key": "x"}, 2), ({"persistence": False}, 2)],
)
def test_what_the_cache_is_keyed_by(lake, claude, site, change, calls):
    claude.answers = [map_writer]
    configure(lake, "learned")
    run(lake, site, old_pages(range(3)))
    configure(lake, "learned", **change)
    run(lake, site, old_pages(range(3, 6)))
    assert (len(claude.requests), prices(lake)) == (calls, expected(range(6)))


def test_scope_limits_what_is_shown_and_read_and_rows_come_from_a_list(lake, claude):
    cards = "".join(f"<li><h3>Item {n}</h3><b>${n}.50</b></li>" for n in range(9))
    page = f"<aside><ul><li><h3>Advert</h3></li></ul></aside><main><ul>{cards}</ul></main>"
    items = {"selector": "li", "many": True}
    claude.answers = [
        proposal("items", items=items, items__title=("//h3", "Item 0"), items__price=("b", "0.5"))
    ]
    configure(lake, "learned", scope="main")
    _, lines = parse(lake, page)
    assert {line["record"]["title"]: line["record"]["price"] for line in lines} == expected(range(9))
    assert "Advert" not in json.dumps(claude.requests)
    assert "scope main matches nothing" in parse(lake, "<p>Elsewhere")[1][0]["reason"]
    assert len(claude.requests) == 1


def test_a_crawl_waits_for_more_pages_before_it_proves_a_map(lake, claude, site):
    claude.answers = [map_writer]
    configure(lake, "learned")
    site.pages = {f"/{n}": old_page(n).replace('href="/"', f'href="/{min(n + 1, 3)}"') for n in range(4)}
    assert lake.cli("run", site.url("/0"), "--crawl", "--allow-private", "--rate", 3).code == 0
    assert [len(pages_in(request)) for request in claude.requests] == [2]
    assert prices(lake) == expected(range(4))
