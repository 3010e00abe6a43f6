import gzip
import json
import threading
import tracemalloc
from dataclasses import replace

import pytest

from pagelake.extract import batch
from pagelake.extract.stage import ExtractStage
from pagelake.extraction.engine import Engine
from pagelake.extraction.outcome import Extraction, Row
from pagelake.frontier.jobs import has_ended
from pagelake.frontier.work import bundle_work, open_work
from pagelake.local.sqlite import SqliteState
from pagelake.raw.capture import Address, Capture
from pagelake.raw.reader import read_capture
from tests.support.tables import START, Killed, Mortal, foreign_warc, page, shop_files

PRICES = "SELECT sku, price FROM product ORDER BY ALL"


def test_every_outcome_gets_a_pages_row_that_leads_to_its_raw_page(lake):
    lake.land(
        page("good", "j", 0, {"a": 1}, labels=["x"], context={"shelf": "é"}),
        page("bad", "j", 0, {"b": "call us"}),
        page("gone", "j", 0, status=404),
        Capture("not a url \ud800", "j", START, "failed", "line 3: not a valid URL"),
    )
    assert lake.rows(
        "SELECT page_url, page_host, status, effect, row_count, reject_count FROM pages ORDER BY 1"
    ) == [
        ("https://shop.example/bad", "shop.example", "rejected", "none", 0, 1),
        ("https://shop.example/gone", "shop.example", "failed", "remove", 0, 0),
        ("https://shop.example/good", "shop.example", "ok", "replace", 1, 0),
        ("not a url ?", "", "failed", "none", 0, 0),
    ]
    assert lake.rows("SELECT schema_id, record ->> 'price', kept FROM rejects") == [
        ("product", "call us", False)
    ]
    [(labels, shelf, *address)] = lake.rows(
        "SELECT labels, context ->> 'shelf', raw_key, raw_offset, raw_length FROM pages WHERE status = 'ok'"
    )
    assert (labels, shelf) == (["x"], "é")
    assert read_capture(lake.ports.objects, Address(*address)).url == "https://shop.example/good"


def test_a_late_duplicate_does_not_apply_a_newer_map(lake):
    body = lake.store(page("1", "j", 0, {"a": 1}))
    lake.stage.handle(body)
    lake.publish(shop_files(css="li.other"))
    lake.stage.handle(body)
    assert lake.rows(PRICES) == [("a", 1)]


def test_concurrent_deliveries_give_each_row_once(lake):
    body = lake.store(*(page(str(n), "j", 0, {f"s{n}": n}) for n in range(50)))
    together = threading.Barrier(3)
    stages = [ExtractStage(lake.ports, lambda page: page and together.wait(30)) for _ in range(3)]
    threads = [threading.Thread(target=stage.handle, args=(body,)) for stage in stages]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(lake.files("pages/*/*")) == 3
    assert lake.rows("SELECT count(*), count(DISTINCT sku) FROM product") == [(50, 50)]


@pytest.mark.parametrize("writes", range(3))
def test_nothing_shows_and_the_job_stays_open_until_the_commit(lake, writes):
    body = lake.store(page("1", "j", 0, {"a": 1, "b": "bad"}))
    open_work(lake.ports, "j", "extract", {bundle_work(json.loads(body)["bundle"]): body})
    with pytest.raises(Killed):
        ExtractStage(replace(lake.ports, objects=Mortal(lake.ports.objects, writes))).handle(body)
    assert lake.rows("SELECT sku FROM product UNION ALL SELECT record FROM rejects") == []
    assert not has_ended(lake.ports, "j")
    lake.stage.handle(body)
    assert lake.rows(PRICES) == [("a", 1)]
    assert has_ended(lake.ports, "j")


def test_a_row_that_cannot_be_stored_fails_only_its_page(lake, monkeypatch):
    def extract(self, page, *_):
        return Extraction(
            rows=[Row({"sku": "a", "price": 2**70 if "huge" in page.url else 1}, "product", "x")]
        )

    monkeypatch.setattr(Engine, "extract", extract)
    lake.land(page("huge", "j", 0), page("fine", "j", 0))
    assert lake.rows(PRICES) == [("a", 1)]
    assert lake.rows("SELECT reason[:25] FROM pages WHERE status = 'failed'") == [
        ("its rows cannot be stored",)
    ]


def test_an_outage_of_the_state_is_not_blamed_on_the_page(lake, monkeypatch):
    def extract(self, page, memory, _):
        monkeypatch.setattr(SqliteState, "get_many", fail)
        monkeypatch.setattr(SqliteState, "get", fail)
        return memory.original_of(page, "group", range(128), 0.9)

    def fail(*_):
        raise ConnectionError

    monkeypatch.setattr(Engine, "extract", extract)
    with pytest.raises(ConnectionError):
        lake.land(page("1", "j", 0))
    assert lake.files() == []


def two_halves(records):
    return b"".join(map(gzip.compress, records[:4])) + gzip.compress(b"".join(records[4:]))


@pytest.mark.parametrize(
    "pack",
    [b"".join, lambda r: b"".join(map(gzip.compress, r)), lambda r: gzip.compress(b"".join(r)), two_halves],
    ids=["plain", "member per record", "one member", "mixed"],
)
def test_a_foreign_file_goes_on_from_each_deadline(lake, pack):
    lake.ports.objects.put("raw/theirs.warc", pack(foreign_warc(8)))
    bodies, turns = ['{"bundle": "raw/theirs.warc"}'], 0
    while bodies:
        lake.stage.handle(bodies[0], deadline=0)
        bodies, turns = lake.queues.take("extract"), turns + 1
    assert turns == len(lake.files("pages/*/*")) == 8
    assert lake.rows(PRICES) == [(f"s{n}", n) for n in range(8)]
    for url, *address in lake.rows("SELECT page_url, raw_key, raw_offset, raw_length FROM pages"):
        assert read_capture(lake.ports.objects, Address(*address)).url == url


def test_memory_does_not_grow_with_the_file(lake, monkeypatch):
    monkeypatch.setattr(batch, "MAX_WEIGHT", 200_000)
    lake.land(page("warm", "j", 0, {"a": 1}))
    peaks = []
    for count in (150, 1500):
        lake.ports.objects.put(f"raw/{count}.warc", b"".join(foreign_warc(count)))
        tracemalloc.start()
        lake.stage.handle(json.dumps({"bundle": f"raw/{count}.warc"}))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 3 * peaks[0]
    assert lake.rows("SELECT count(*) FROM product") == [(1501,)]


def test_a_foreign_file_replaced_under_its_name_is_read_again(lake):
    for count in (1, 3):
        lake.ports.objects.put("raw/theirs.warc", b"".join(foreign_warc(count)))
        lake.stage.handle('{"bundle": "raw/theirs.warc"}')
    assert len(lake.rows(PRICES)) == 3


def test_an_import_with_no_pages_still_ends(lake):
    key = "raw/import/j/empty.warc"
    lake.ports.objects.put(key, b"WARC/1.1\r\nWARC-Type: warcinfo\r\nContent-Length: 0\r\n\r\n\r\n\r\n")
    open_work(lake.ports, "j", "extract", {bundle_work(key): None})
    lake.stage.handle(json.dumps({"bundle": key}))
    assert has_ended(lake.ports, "j")


def test_pages_extracted_between_an_upload_and_its_snapshot_are_redone(lake):
    html = (
        "<li class=new><b class=sku>a</b><b class=price>1</b></li><li><b class=sku>b</b><b class=price>2</b>"
    )
    lake.land(page("before", "j", 0, html))
    lake.skew += 60
    uploaded_at = lake.ports.now()
    lake.land(page("between", "j", 0, html))
    lake.publish(shop_files(css="li.new"), uploaded_at=uploaded_at)
    lake.drain()
    assert lake.rows("SELECT page_url[22:], count(*) FROM product GROUP BY 1 ORDER BY 1") == [
        ("before", 2),
        ("between", 1),
    ]


def test_a_batch_overtaken_by_a_new_configuration_is_redone(lake):
    stage = ExtractStage(lake.ports, lambda page: lake.publish(shop_files(css="li.new")))
    stage.handle(lake.store(page("1", "j", 0, "<li><b class=sku>b</b><b class=price>2</b>")))
    assert lake.rows("SELECT generation, row_count FROM pages") == [(2, 0)]
