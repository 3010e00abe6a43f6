import csv
import hashlib
import json
import shlex
import shutil
import unicodedata
from pathlib import PurePosixPath

import pyarrow.parquet as pq
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pagelake.operations.export_paths import PAGE_FILES, origin_folder, page_folder
from tests.support.docs import code_blocks
from tests.support.lake import Lake
from tests.support.site import Reply, Site

PATHS = ["/", "/about", "/About", "/about?x=1", "/about/content.md", "/a/..%2F..%2Fescape"]


def page(text):
    return f"<html lang=de><title>{text}: ä</title><nav><a href=/about>Menu</a></nav><main><h1>{text}</h1>"


@pytest.fixture(scope="module")
def site():
    with Site({**{path: page(f"Page {n}") for n, path in enumerate(PATHS)}, "/sum": page("=1+1")}) as site:
        yield site


@pytest.fixture(scope="module")
def filled(site, tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("filled"))
    assert lake.run(*map(site.url, [*PATHS, "/sum"])).code == 0
    return lake


def exported(folder):
    return {json.loads(path.read_bytes())["url"]: path.parent for path in folder.rglob("metadata.json")}


def test_each_page_gets_its_own_folder_from_the_lake_alone(filled, site, tmp_path):
    visits = len(site.visits)
    assert filled.cli("export", tmp_path / "out").code == 0
    folders = exported(tmp_path / "out")
    assert len(site.visits) == visits
    assert len({str(folder).lower() for folder in folders.values()}) == len(PATHS) + 1
    assert folders[site.url("/")] == tmp_path / "out/index"
    about = tmp_path / "out/about"
    assert (about / "raw.html").read_text() == page("Page 1")
    assert (about / "raw.md").read_text() == f"[Menu]({site.url('/about')})\n\n# Page 1"
    assert (about / "content.md").read_text() == "# Page 1"
    metadata = json.loads((about / "metadata.json").read_bytes())
    assert metadata.keys() >= {"crawled_at", "description", "keywords", "estimated_tokens", "processed_at"}
    assert (metadata["title"], metadata["language"]) == ("Page 1: ä", "de")
    assert metadata["links"] == [site.url("/about")]
    assert metadata["content_hash"] == hashlib.sha256((about / "content.md").read_bytes()).hexdigest()
    summary = json.loads((tmp_path / "out/crawl_summary.json").read_bytes())
    assert (summary["total_pages"], summary["urls"]) == (len(folders), sorted(folders))


def test_a_second_export_removes_pages_that_are_gone_and_nothing_else(lake, tmp_path):
    out = tmp_path / "out"
    with Site({"/a": page("A"), "/b/c": page("C"), "/d": page("D")}) as site:
        addresses = list(map(site.url, site.pages))
        lake.run(*addresses)
        lake.cli("export", out)
        (out / "d/notes.txt").write_text("mine")
        site.pages |= {"/b/c": Reply("", 404), "/d": Reply("", 410)}
        lake.run(*addresses)
    assert lake.rows("SELECT title FROM documents_changes WHERE change = 'changed'") == []
    shutil.rmtree(lake.path / "raw")
    result = lake.cli("export", "--output-dir", out, "--no-ai")
    assert "No raw.html or raw.md for 1 page" in result.err
    assert list(exported(out)) == [site.url("/a")]
    assert sorted(path.name for path in out.iterdir()) == ["a", "crawl_summary.json", "d"]
    assert [path.name for path in (out / "d").iterdir()] == ["notes.txt"]


def test_several_sites_get_a_folder_each(lake, tmp_path):
    with Site({"/": page("A")}) as one, Site({"/": page("B")}) as two:
        lake.run(one.url(), two.url())
    lake.cli("export", tmp_path / "out")
    assert sorted(path.read_text() for path in tmp_path.glob("out/*/index/content.md")) == ["# A", "# B"]


SEGMENTS = st.sampled_from(
    [
        "a",
        "A",
        "",
        "index",
        "..",
        "%2e%2e",
        "%2F",
        "a%20b",
        "a-b",
        "con",
        "_con",
        "raw.md",
        "a.",
        "%C3%A9",
        "e%CC%81",
        "x" * 300,
    ]
)
URLS = st.builds(
    lambda origin, segments, query: f"{origin}/{'/'.join(segments)}{query}",
    st.sampled_from(["https://a.example", "http://a.example", "https://a.example:8443", "http://[::1]:80"]),
    st.lists(SEGMENTS, max_size=3),
    st.sampled_from(["", "", "?a", "?A", "#/a"]),
)


@given(st.sets(URLS, max_size=40))
def test_distinct_urls_get_distinct_safe_paths(addresses):
    paths = [f"{origin_folder(url)}/{page_folder(url)}" for url in addresses]
    assert len({unicodedata.normalize("NFD", path).casefold() for path in paths}) == len(addresses)
    for path in paths:
        names = path.split("/")
        assert PurePosixPath(path).parts == tuple(names)
        assert not {"..", "con", *PAGE_FILES} & set(names)
        assert all(len(name.encode()) < 255 and not name.endswith(".") for name in names)


def test_a_table_is_written_in_the_format_of_the_files_name(filled, tmp_path):
    for name in ("d.csv", "d.jsonl", "d.parquet"):
        assert filled.cli("export", tmp_path / name, "--table", "documents", "--host", "127.0.0.1").code == 0
    with (tmp_path / "d.csv").open(newline="") as file:
        assert "'=1+1: ä" in [row["title"] for row in csv.DictReader(file)]
    assert "=1+1: ä" in [
        json.loads(line)["title"] for line in (tmp_path / "d.jsonl").read_text().splitlines()
    ]
    assert pq.read_table(tmp_path / "d.parquet")["language"].to_pylist() == ["de"] * (len(PATHS) + 1)


def test_a_query_streams_to_standard_output(filled):
    result = filled.cli("export", "-", "--format", "csv", "--query", "SELECT * FROM range(25000) AS t(n)")
    assert result.out.split() == ["n", *map(str, range(25000))]


def test_a_failed_query_leaves_the_earlier_file(filled, tmp_path):
    (tmp_path / "d.csv").write_text("earlier")
    sql = "SELECT CASE WHEN n < 400000 THEN n ELSE error('late') END FROM range(500000) AS t(n)"
    assert filled.cli("export", tmp_path / "d.csv", "--query", sql).code == 2
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("d.csv", "earlier")]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("d.csv", "--table NAME"),
        ("d.xlsx --table documents", "give --format"),
        ("d.csv --table nothing", "The tables are"),
        ("d.parquet --query 'SELECT 1 AS a, 2 AS a'", "distinct column names"),
        ("out --host other.example", "no documents from other.example"),
    ],
)
def test_a_wrong_export_says_what_to_do(filled, tmp_path, monkeypatch, words, complaint):
    monkeypatch.chdir(tmp_path)
    result = filled.cli("export", *shlex.split(words))
    assert result.code != 0
    assert complaint in result.err
    assert list(tmp_path.iterdir()) == []


def test_one_page_is_printed_with_no_lake(lake, site):
    assert lake.cli("markdown", site.url("/about"), "--allow-private") == (0, "# Page 1\n", "")
    assert not lake.path.exists()


def test_front_matter_is_yaml_before_the_markdown(lake, site):
    _, front, text = lake.cli("markdown", site.url("/"), "--allow-private", "--front-matter").out.split(
        "---\n"
    )
    assert (yaml.safe_load(front)["title"], text) == ("Page 0: ä", "\n# Page 0\n")


def test_a_page_that_cannot_be_had_prints_only_its_reason(lake, site):
    missing = lake.cli("markdown", site.url("/missing"), "--allow-private")
    assert (missing.code, missing.out) == (1, "")
    assert "HTTP 404" in missing.err
    assert "allow" in lake.cli("markdown", site.url("/")).err


def test_the_manuals_commands_run(lake, site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "saved.html").write_text(page("Saved"))
    for line in "".join(code_blocks("docs/documents.md", "sh")).splitlines():
        words = shlex.split(line.replace("https://example.com", site.origin), comments=True)[1:]
        fetches = ["--allow-private"] if words[0] in ("run", "markdown") else []
        result = lake.cli(*words, *fetches)
        assert result.code == 0, (line, result.err)
    assert (tmp_path / "site/about/content.md").read_text() == "# Page 1"


def test_a_page_that_cannot_be_written_fails_the_export(filled, tmp_path):
    (tmp_path / "sum").write_text("mine")
    ran = filled.cli("export", tmp_path)
    assert ran.code and str(tmp_path / "sum") in ran.err and "Traceback" not in ran.err
    assert (tmp_path / "sum").read_text() == "mine" and not (tmp_path / "crawl_summary.json").exists()
