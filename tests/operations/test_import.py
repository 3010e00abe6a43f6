import gzip
import io
import json
import os
import shutil

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import pagelake
from pagelake.local.laptop import local_ports
from pagelake.operations.importing import storing
from pagelake.operations.importing.files import find_files
from pagelake.operations.importing.saved_urls import NO_URL, SHARED_URL, origins
from pagelake.operations.importing.sources import read_files
from tests.support.lake import page

SAVED = "<!DOCTYPE html>\n<!-- saved from url=(0030)https://shop.example/kettle?a=1 -->\n<h1>Kettle</h1>"
HISTORY = "SELECT title FROM item_history ORDER BY fetched_at, title"


def warc(*pages, compressed=True):
    """Each page is (path, day, title)."""
    writer = WARCWriter(stream := io.BytesIO(), gzip=compressed)
    for path, day, title in pages:
        headers = StatusAndHeaders(
            "200 OK", [("Content-Type", "text/html"), ("Set-Cookie", "id=hush")], "HTTP/1.1"
        )
        dated = {"WARC-Date": f"2026-01-{day:02}T00:00:00Z"}
        body = io.BytesIO(page(title).encode())
        url = f"https://shop.example/{path}"
        writer.write_record(
            writer.create_warc_record(url, "response", body, http_headers=headers, warc_headers_dict=dated)
        )
    return stream.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def canonical(url):
    return f'<!doctype html><link rel="canonical" href="{url}"><h1>Page</h1>'


@pytest.fixture
def shop(lake):
    return lake.map_titles("shop.example")


def test_warcs_land_once_however_they_are_packed_and_grouped(shop, tmp_path):
    first = [("a", 1, "A1"), ("b", 1, "B1")]
    write(
        tmp_path,
        {"1.warc.gz": warc(*first), "all/2.warc": warc(("a", 2, "A2"), ("a", 3, "A3"), compressed=False)},
    )
    write(tmp_path, {"all/whole-file": gzip.compress(warc(*first, compressed=False))})
    assert "2 pages (2 ok), 2 rows" in shop.cli("import", tmp_path / "1.warc.gz").err
    result = shop.cli("import", tmp_path / "all", "--job", "archive")
    assert result.code == 0 and "2 new, and 2 imported before" in result.err
    assert "0 new, and 6 imported before" in shop.cli("import", tmp_path / "all", tmp_path / "1.warc.gz").err
    assert shop.column(HISTORY) == ["A1", "B1", "A2", "A3"] and shop.titles() == ["A3", "B1"]
    status = json.loads(shop.cli("status", "--json").out)
    assert (status["name"], status["state"]) == ("archive", "finished") and "." not in status["job_id"]
    assert not any(b"hush" in gzip.decompress(path.read_bytes()) for path in shop.path.glob("raw/**/*.gz"))


def test_an_import_that_dies_after_storing_doubles_nothing(shop, tmp_path, monkeypatch):
    def die(admission):
        raise KeyboardInterrupt

    write(tmp_path, {"a.warc.gz": warc(("a", 1, "A"), ("b", 1, "B"))})
    with monkeypatch.context() as patch:
        patch.setattr(storing.Admission, "confirm", die)
        assert "The same command goes on" in shop.cli("import", tmp_path / "a.warc.gz").err
    assert not json.loads(shop.cli("status", "--json").out)["finished"]
    assert shop.cli("import", tmp_path / "a.warc.gz").code == 0
    assert shop.column(HISTORY) == ["A", "B"] and shop.cli("status").code == 0


def test_a_copied_folder_is_known_but_a_page_that_changes_back_is_new(shop, tmp_path):
    for day, title in enumerate(["Kettle", "Kettle", "Pot", "Kettle"], 1):
        folder = write(tmp_path / f"day{day}", {"k.html": SAVED.replace("Kettle", title)})
        os.utime(folder / "k.html", (day * 86400, day * 86400))
        assert shop.cli("import", folder).code == 0
    assert shop.column(HISTORY) == ["Kettle", "Pot", "Kettle"]


def test_what_cannot_be_imported_gets_a_row_that_says_why(shop, tmp_path):
    files = {
        "k.html": SAVED,
        "lost.html": page("Lost"),
        "cut.warc.gz": warc(("a", 1, "A"), ("b", 1, "B"))[:-40],
    }
    folder = write(
        tmp_path / "in", files | {"cut.html.gz": gzip.compress(SAVED.encode())[:30], "logo.png": b"\x89"}
    )
    assert "logo.png" in shop.cli("import", folder).err
    outcomes = shop.outcomes(f"{folder}/")
    assert outcomes["lost.html"] == ("failed", NO_URL)
    assert "damaged WARC" in outcomes["cut.warc.gz"][1] and "cannot be read" in outcomes["cut.html.gz"][1]
    assert shop.titles() == ["A", "Kettle"]


def test_a_wrong_path_is_refused_before_anything_is_made(shop, tmp_path):
    write(tmp_path, {"urls.txt": "https://shop.example/", "k.html": SAVED})
    for name, cause in {
        "nowhere": "is not there",
        "urls.txt": "is no WARC",
        "config": "holds no WARC",
    }.items():
        result = shop.cli("import", tmp_path / "k.html", tmp_path / name)
        assert result.code == 2 and cause in result.err
    assert not shop.path.exists()


def test_files_put_under_raw_by_hand_are_noticed_and_read_once(shop):
    write(shop.path, {"raw/old/theirs.warc.gz": warc(("a", 1, "A")), "raw/notes.txt": "Hello"})
    assert "not yet read: 2" in shop.cli("status").err
    assert "not a WARC file" in shop.cli("import").err
    assert shop.outcomes()["raw/notes.txt"][0] == "failed" and shop.column(HISTORY) == ["A"]
    assert "not yet read" not in shop.cli("status").err
    assert "has been read" in shop.cli("import").err
    shutil.rmtree(shop.path / "raw/old")
    assert "no longer stored" in shop.cli("show", "shop.example/a", "--raw").err


@pytest.mark.parametrize("command", ["run", "reprocess", "reprocess --host 127.0.0.1", "Python"])
def test_the_next_job_reads_a_file_put_under_raw_and_again_if_it_has_grown(shop, site, command):
    def next_job():
        if command == "Python":
            pagelake.run(site.url(), config=shop.config, lake=shop.path, allow_private=True)
        else:
            assert (shop.run(site.url()) if command == "run" else shop.cli(*command.split())).code == 0

    site.pages["/"] = page("Ours")
    shop.run(site.url())
    for records in ([("a", 1, "A")], [("a", 1, "A"), ("b", 1, "B")]):
        write(shop.path, {"raw/theirs.warc.gz": warc(*records)})
        next_job()
        assert shop.titles() == [title for *_, title in records]
    assert "not yet read" not in shop.cli("status").err
    assert "Found" not in shop.run(site.url()).err
    assert shop.column(HISTORY) == ["A", "B"]


def test_a_bad_file_under_raw_is_reported_but_is_not_the_runs_fault(shop, site):
    site.pages["/"] = page("Ours")
    write(shop.path, {"raw/notes.txt": "Hello"})
    result = shop.run(site.url())
    assert result.code == 0 and "Found raw/notes.txt" in result.err and "not a WARC file" in result.err
    assert "Kind: fetch" in shop.cli("status").out


@pytest.mark.parametrize(
    ("files", "base", "expected"),
    [
        (
            {"K – Shop.html": SAVED, "K – Shop_files/ad.html": "<html>"},
            None,
            ["https://shop.example/kettle?a=1"],
        ),
        ({"k.html.gz": gzip.compress(SAVED.encode("utf-16"))}, None, ["https://shop.example/kettle?a=1"]),
        ({"k.html": "<!-- saved from url=(0014)about:internet --><p>"}, None, [NO_URL]),
        (
            {"k.htm": "<!--\n Page saved with SingleFile \n url: http://a.example/k \n-->"},
            None,
            ["http://a.example/k"],
        ),
        ({"1.html": canonical("https://a.example/k?utm_source=x")}, None, ["https://a.example/k"]),
        ({"1.html": canonical("/k"), "2.html": canonical("javascript:x")}, None, [NO_URL] * 2),
        ({f"{n}.html": canonical("https://a.example/list") for n in "12"}, None, [SHARED_URL] * 2),
        (
            {f"{day}/k.html": canonical("https://a.example/k") for day in "12"},
            None,
            ["https://a.example/k"] * 2,
        ),
        (
            {"a.example/list": canonical("http://a.example/list"), "a.example/list?p=2": canonical("/list")},
            None,
            ["http://a.example/list", "http://a.example/list?p=2"],
        ),
        (
            {"127.0.0.1:8000/index.html": "<p>", "127.0.0.1:8000/user_files/é #1.html": "<p>"},
            None,
            ["http://127.0.0.1:8000/", "http://127.0.0.1:8000/user_files/%C3%A9%20%231.html"],
        ),
        ({"a.example/k": "<h1>K", "a.example/README.md": "<h1>R"}, None, ["https://a.example/k"]),
        ({"pages.old/k.html": "<p>", "v1.2/k.html": "<p>"}, None, [NO_URL] * 2),
        ({"laden.de/k.html": "<p>", "laden.de/robots.txt": ""}, None, ["https://laden.de/k.html"]),
        ({"shop.example/K.html": "<p>", "shop.example/K-Dateien/x.css": ""}, None, [NO_URL]),
        (
            {"a/k.html": canonical("https://other.example/"), "b.html": canonical("/docs/b")},
            "https://a.example/docs",
            ["https://a.example/docs/b", "https://a.example/docs/a/k.html"],
        ),
    ],
)
def test_a_saved_pages_url_comes_from_evidence(tmp_path, files, base, expected):
    pages = find_files([write(tmp_path, files)]).pages
    assert [origin.url or origin.problem for origin in origins(pages, base)] == expected


def test_a_page_past_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("pagelake.operations.importing.sources.MAX_PAGE_BYTES", 1000)
    files = find_files([write(tmp_path, {"big.html.gz": gzip.compress(SAVED.encode() + bytes(10**6))})])
    assert [each.capture.reason for each in read_files(files, None, 0)] == [
        "the page is larger than 1000 bytes"
    ]


def test_two_imports_at_once_put_a_page_in_one_job(tmp_path, monkeypatch):
    state, files = (
        local_ports(tmp_path / "lake").state,
        find_files([write(tmp_path / "in", {"k.html": SAVED})]),
    )
    create_many = state.create_many

    def overtaken(items):
        monkeypatch.undo()
        storing.Admission(state, "quick", list(read_files(files, None, 9)))
        return create_many(items)

    monkeypatch.setattr(state, "create_many", overtaken)
    slow = storing.Admission(state, "slow", list(read_files(files, None, 9)))
    assert [capture.job_id for capture in slow.captures] == ["quick"]
