import gzip
import shutil

import pytest

from pagelake.frontier.jobs import cancel_job, has_ended
from pagelake.operations import reprocess
from pagelake.operations.reprocess import start_reprocess
from tests.support.lake import Lake
from tests.support.site import Site
from tests.support.tables import DAY, START, StoredLake, foreign_warc, items, page, shop_files

BOTH = items({"a": 1}) + items({"b": 2}, "new")


def test_rows_are_replaced_by_fewer_by_none_and_on_rollback(lake):
    lake.land(page("1", "j", 0, BOTH))
    counts = []
    for css in ("li.new", "li.absent", "li"):
        lake.publish(shop_files(css))
        lake.reprocess()
        counts += lake.rows(
            "SELECT (SELECT count(*) FROM product), (SELECT count(*) FROM product_history) AS h"
        )
    assert counts == [(1, 1), (0, 0), (2, 2)]


@pytest.mark.parametrize(
    ("only", "redone"),
    [
        ({"sites": ("a.example",)}, [0, 2]),
        ({"jobs": ("j1",)}, [1]),
        ({"jobs": ("nightly",)}, [3]),
        ({"since": START + DAY, "until": START + 3 * DAY}, [1, 2]),
        ({"sites": ("a.example",), "since": START + DAY}, [2]),
        ({"sites": ("it's.example",)}, []),
    ],
)
def test_only_the_selected_pages_of_a_bundle_are_redone(lake, only, redone):
    hosts = ["a.example", "b.example", "www.a.example", "sub.a.example"]
    names = [None, None, None, "nightly"]
    lake.land(*(page(f"https://{h}/", f"j{n}", n, BOTH, job_name=names[n]) for n, h in enumerate(hosts)))
    assert has_ended(lake.ports, lake.reprocess(**only).job.id)
    assert lake.rows("SELECT job_id FROM pages WHERE generation = 2 ORDER BY 1") == [
        (f"j{n}",) for n in redone
    ]


def test_small_bundles_share_a_task_and_a_large_file_is_shared_out(lake, monkeypatch):
    for number in range(20):
        lake.land(page(str(number), "j", 0, BOTH))
    assert lake.reprocess().tasks == 1
    shutil.rmtree(lake.folder / "raw")
    monkeypatch.setattr(reprocess, "TASK_BYTES", 2000)
    monkeypatch.setattr(reprocess, "_SPLIT_FROM_BYTES", 2000)
    lake.ports.objects.put("raw/theirs.warc.gz", b"".join(map(gzip.compress, foreign_warc(60))))
    lake.stage.handle('{"bundle": "raw/theirs.warc.gz"}')
    assert lake.reprocess().tasks > 3
    assert lake.rows("SELECT status, count(*) FROM pages WHERE generation = 3 GROUP BY 1") == [("ok", 60)]
    lake.ports.objects.put("raw/theirs.warc.gz", b"".join(foreign_warc(70)))
    assert lake.reprocess().tasks == 1
    assert lake.rows("SELECT status, count(*) FROM pages WHERE generation = 4 GROUP BY 1") == [("ok", 70)]


def test_a_cancelled_job_ends_without_extracting(lake):
    lake.land(page("1", "j", 0, BOTH))
    job = start_reprocess(lake).job
    assert not has_ended(lake.ports, job.id)
    cancel_job(lake.ports, job.id)
    lake.drain()
    assert has_ended(lake.ports, job.id)
    assert lake.rows("SELECT generation FROM pages") == [(1,)]


def test_raw_alone_rebuilds_the_tables(lake, tmp_path):
    lake.land(page("1", "0", 0, {"a": 1}), page("2", "0", 0, {"b": 1}, context={"k": 1}))
    lake.land(page("1", "1", 1, {"a": 2, "c": "bad"}), page("2", "1", 1, status=404))
    shutil.copytree(lake.folder / "raw", tmp_path / "copy" / "raw")
    copy = StoredLake(tmp_path / "copy")
    copy.reprocess()
    for view in ("pages", "product_changes", "rejects"):
        sql = f"SELECT * EXCLUDE (generation) FROM {view} ORDER BY ALL"
        assert copy.rows(sql) == lake.rows(sql) != []


def test_raw_alone_can_be_rebuilt_a_host_at_a_time(lake, tmp_path):
    lake.land(*(page(f"https://{name}.example/", "j", 0, {name: 1}) for name in "abc"))
    shutil.copytree(lake.folder / "raw", tmp_path / "copy" / "raw")
    copy = StoredLake(tmp_path / "copy")
    for name in "ab":
        copy.reprocess(sites=(f"{name}.example",))
    assert copy.rows("SELECT sku FROM product ORDER BY 1") == [("a",), ("b",)]
    copy.reprocess()
    assert copy.reprocess(sites=("other.example",)).tasks == 0


def test_a_lake_copied_without_its_state_can_be_queried_and_compacted(lake, tmp_path):
    lake.land(page("1", "j", 0, {"a": 1}))
    copy = Lake(tmp_path / "copy")
    shutil.copytree(lake.folder, copy.path, ignore=shutil.ignore_patterns("state"))
    assert copy.column("SELECT sku FROM product") == ["a"]
    assert copy.cli("compact").code == 0
    assert copy.column("SELECT sku FROM product") == ["a"]


def test_the_commands_apply_a_new_map_and_compact_without_asking_the_site(tmp_path):
    lake = Lake(tmp_path).map_titles()
    with Site({"/": "<h1>Old</h1><h2>New</h2>"}) as site:
        assert lake.run(site.url()).code == 0
        visits = len(site.visits)
        lake.write("maps/127.0.0.1.yaml", "schema_id: item\nmap: {fields: [{name: title, css: h2}]}\n")
        assert "No stored page matches" in lake.cli("reprocess", "--host", "other.example").err
        result = lake.cli("reprocess", "--host", site.origin, "--since", "2020-01-01")
        assert (result.code, result.err) == (0, "Pages extracted again: 1 ok. Rows: 1.\n")
        [job_id] = lake.column("SELECT job_id FROM pages")
        assert lake.cli("reprocess", "--job", job_id[:-3]).err == result.err
        assert len(site.visits) == visits
    assert lake.cli("compact").err == "Table files: 6 before, 2 now.\n"
    shutil.rmtree(lake.config)
    lake.config.mkdir()
    assert "the lake's last one applies" in lake.cli("reprocess").err
    assert lake.titles() == ["New"]
