import json
import os
from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from pagelake.catalog.publish import publish
from pagelake.config.retention import Retention
from pagelake.extract.stage import ExtractStage
from pagelake.local.duck_readers import is_unread
from pagelake.maintain.deletion import GRACE_SECONDS
from pagelake.maintain.policy import MANY_NEW, PATIENCE_SECONDS
from pagelake.maintain.upkeep import upkeep
from pagelake.ports import Item
from pagelake.tables.segments import live_segments
from tests.support.aws import aws_ports
from tests.support.tables import DAY, START, Killed, Mortal, items, page, shop_files

HISTORY = "SELECT page_url[22:], job_id FROM product_history ORDER BY ALL"


def daily(days, hosts=3, urls=10):
    for day in days:
        places = [f"https://h{host}.example/{n}" for n in range(urls) for host in range(hosts)]
        yield [page(url, f"d{day}", day, {"a": day}) for url in places]


def fill(lake, days, **size):
    for captures in daily(days, **size):
        lake.land(*captures)


def rows_in(lake, pattern):
    return sum(pq.read_metadata(file).num_rows for file in lake.files(pattern))


def test_the_current_table_needs_nothing_of_the_history(lake):
    fill(lake, range(6))
    report = lake.compact()
    assert (report.files_before, report.files_after, len(lake.files())) == (12, 4, 4)
    assert rows_in(lake, "product/recent/*") == rows_in(lake, "pages/recent/*") == 30
    assert lake.rows("SELECT count(*) FROM product_history") == [(180,)]
    for file in lake.files("*/past/*"):
        # With only its footer left whole, any read of a row would fail.
        with file.open("r+b") as stream:
            stream.write(
                b"PAR1" + b"\xff" * (file.stat().st_size - pq.read_metadata(file).serialized_size - 12)
            )
    assert lake.rows("SELECT count(*), min(price) FROM product") == [(30, 5)]


def test_pages_that_always_spare_a_table_age_like_any_other(lake):
    files = shop_files()
    other = {"kind": "data_map", "params": {"map": {"fields": [{"name": "x", "css": ".absent"}]}}}
    files["pagelake.json"]["pipelines"].append({"steps": [{"kind": "extractor", "params": other}]})
    lake.publish(files)
    lake.land(page("1", "0", 0, items({"a": 0}) + "<p class=absent>once"))
    for day in range(1, 5):
        lake.land(page("1", str(day), day, {"a": day}))
    lake.compact()
    assert rows_in(lake, "pages/recent/*") == 2
    assert lake.rows("SELECT job_id FROM records UNION ALL SELECT job_id FROM product ORDER BY 1") == [
        ("0",),
        ("4",),
    ]


def test_an_older_fetch_comes_back_from_the_past_when_the_last_stops_being_good(lake):
    lake.publish(shop_files("li.item"))
    lake.land(page("1", "old", 0, {"a": 1}), page("1", "new", 1, items({"a": 2}) + items({"a": "bad"}, "x")))
    lake.compact()
    lake.publish(shop_files("li.x"))
    lake.reprocess(jobs=("new",))
    assert lake.rows("SELECT price FROM product") == [(1,)]
    lake.compact(retention=Retention(history_days=1))
    assert lake.rows("SELECT price FROM product") == [(1,)]
    assert lake.files("*/past/*") == []


def test_files_are_cut_at_their_size_and_sorted_for_host_and_time_filters(lake, shrink):
    shrink(group=4000, held=10**6, file=60_000)
    fill(lake, [0, 1, 40, 41], hosts=4, urls=100)
    lake.compact()
    assert len(lake.files("pages/*/*")) > 3
    for file in lake.files():
        assert file.stat().st_size < 3 * 60_000
        rows = pq.read_table(file, columns=["page_host", "fetched_at"]).to_pydict()
        assert rows["page_host"] == sorted(rows["page_host"])
        assert len({time.month for time in rows["fetched_at"]}) == 1
    before = lake.files()
    lake.compact()
    assert lake.files() == before


def test_each_call_past_its_deadline_gets_further(lake, shrink):
    shrink()
    fill(lake, range(3), urls=5)
    calls = 1
    while not lake.compact(deadline=0).finished:
        calls += 1
    assert 3 < calls < 60
    assert rows_in(lake, "product/recent/*") == 15
    assert rows_in(lake, "product/past/*") == 30


def test_very_long_urls_and_lines_that_are_none_keep_their_rows(lake, shrink):
    shrink()
    urls = [f"https://h.example/{'x' * 8000}{n}" for n in range(3)] + [
        "https://h.example/z",
        "ftp://\U0010ffff",
    ]
    for day in range(2):
        lake.land(*(page(url, str(day), day, {"a": 1}) for url in urls))
    lake.compact()
    assert (rows_in(lake, "product/recent/*"), rows_in(lake, "product/past/*")) == (5, 5)


def test_a_running_query_keeps_its_files(lake):
    fill(lake, range(2))
    running = lake.query("SELECT * FROM product_history")
    assert lake.compact(unread=lambda: is_unread(lake.folder)).files_waiting == 4
    assert running.read_all().num_rows == 60
    assert lake.compact(unread=lambda: is_unread(lake.folder)).files_waiting == 0
    assert len(lake.files()) == 4


def test_for_athena_the_commit_goes_one_grace_before_its_rows(lake):
    fill(lake, range(2))
    left = []
    for _ in range(3):
        upkeep(replace(lake.ports, remote=True), thorough=True)
        left.append([len(lake.files(f"{table}/*/*-new.*")) for table in ("pages", "product")])
        lake.skew += GRACE_SECONDS + 1
    assert left == [[2, 2], [0, 2], [0, 0]]
    assert lake.files("_retired/*") == []


def test_rows_that_were_never_committed_go_after_a_day(lake):
    with pytest.raises(Killed):
        ExtractStage(replace(lake.ports, objects=Mortal(lake.ports.objects, 1))).handle(
            lake.store(page("1", "j", 0, {"a": 1}))
        )
    lake.compact()
    assert len(lake.files()) == 1
    lake.skew += DAY + 1
    lake.compact()
    assert lake.files() == []


def test_a_commit_during_a_merge_is_kept(lake):
    fill(lake, range(2))

    class Busy(Mortal):
        def put_file(self, key, path):
            lake.land(page(key, "meanwhile", 0, {"a": 1}))
            lake.ports.objects.put_file(key, path)

    upkeep(replace(lake.ports, objects=Busy(lake.ports.objects, 99)), thorough=True, unread=lambda: True)
    assert lake.rows("SELECT count(*) FROM product_history") == [(64,)]


def test_the_schedule_waits_for_enough_to_merge_and_for_whoever_is_merging(lake):
    fill(lake, range(2))
    assert lake.compact(thorough=False).files_after == len(lake.files("*/*/*-new.*")) == 4
    lake.skew += PATIENCE_SECONDS
    lake.compact(thorough=False)
    assert lake.files("*/*/*-new.*") == []
    fill(lake, range(2, 2 + MANY_NEW), hosts=1, urls=1)
    lake.ports.state.put_many([Item("upkeep", "lease", {"owner": "other", "until": lake.ports.now() + 9})])
    lake.ports = replace(lake.ports, is_alive=lambda owner: True)
    assert lake.compact(thorough=False).busy
    lake.skew += 10
    lake.compact(thorough=False)
    assert lake.files("*/*/*-new.*") == []


@pytest.fixture
def aged(lake):
    """Now is day 100, and each bundle was stored on the day of its fetch."""
    lake.skew = START + 100 * DAY - lake.ports.now()
    stories = {"kept": {0: 200, 95: 200, 99: 200}, "gone": {0: 200, 1: 200, 2: 404}, "down": {1: 200, 2: 500}}
    for name, days in stories.items():
        for day, status in days.items():
            body = lake.store(page(name, str(day), day, {"a": day}, status))
            os.utime(lake.folder / json.loads(body)["bundle"], (START + day * DAY,) * 2)
            lake.stage.handle(body)
    return lake


def stored_fetches(lake):
    rows = lake.rows("SELECT page_url[22:] || job_id, raw_key FROM pages ORDER BY 1")
    return [name for name, key in rows if lake.ports.objects.exists(key)]


def test_retention_is_off_by_default(aged):
    aged.compact()
    assert len(stored_fetches(aged)) == 8


def test_history_retention_spares_the_last_good_fetch_and_a_later_removal(aged):
    files = shop_files()
    files["pagelake.json"]["retention"] = {"history_days": 30}
    aged.publish(files)
    aged.compact(thorough=False)
    assert stored_fetches(aged) == ["down1", "gone1", "gone2", "kept95", "kept99"]
    assert aged.rows("SELECT page_url[22:] FROM product ORDER BY 1") == [("down",), ("kept",)]
    assert aged.rows("SELECT job_id FROM product_changes WHERE change = 'removed'") == [("2",)]
    assert aged.compact(retention=Retention(raw_days=30)).bundles_deleted == 3


def test_raw_retention_keeps_the_history_and_whatever_was_never_extracted(aged):
    unread = aged.folder / json.loads(aged.store(page("unread", "j", 0)))["bundle"]
    os.utime(unread, (START, START))
    history = aged.rows(HISTORY)
    assert aged.compact(retention=Retention(raw_days=30)).bundles_deleted == 3
    assert stored_fetches(aged) == ["down1", "gone1", "gone2", "kept95", "kept99"]
    assert unread.exists()
    aged.reprocess(sites=("shop.example",))
    assert aged.rows(HISTORY) == history


def test_on_s3_large_files_are_merged_by_byte_ranges(lake, monkeypatch):
    monkeypatch.setattr("pagelake.tables.reader._WHOLE_BYTES", 0)
    with aws_ports() as ports:
        publish(ports, {name: json.dumps(data).encode() for name, data in shop_files().items()})
        for captures in daily(range(3)):
            body = lake.store(*captures)
            key = json.loads(body)["bundle"]
            ports.objects.put(key, lake.ports.objects.get(key))
            ExtractStage(ports).handle(body)
        assert upkeep(ports, thorough=True).files_after == 4
        assert len(live_segments(ports.objects)) == 2
        for stored in ports.objects.list("tables/"):
            if "_retired" not in stored.key:  # Athena reads the replaced files too.
                lake.ports.objects.put(stored.key, ports.objects.get(stored.key))
    assert lake.rows("SELECT count(*), min(price) FROM product") == [(30, 2)]
    assert lake.rows("SELECT count(*) FROM product_history") == [(90,)]
