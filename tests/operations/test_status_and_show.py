import json
import shlex

import pytest

from pagelake.cli import main
from tests.support.docs import code_blocks
from tests.support.lake import Lake
from tests.support.tables import StoredLake, page

ODD_BYTES = b"<ul><li><b class=sku>caf\xe9</b><b class=price>3</b></li>\r\n\x00</ul>"
NASTY = "HTTP 500 \x1b[2J it's"


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """Jobs that the state store has never heard of, as in a lake rebuilt from raw/."""
    lake = Lake(tmp_path_factory.mktemp("status"))
    stored = StoredLake(lake.path)
    odd, nasty = page("odd", "day-2", 2), page("https://down.example/", "day-2", 2, status=500)
    odd.body, nasty.reason = ODD_BYTES, NASTY
    moved = page("old", "day-2", 2, status=301)
    moved.outcome, moved.reason = "skipped", "redirected to /a?utm_source=x"
    timed_out = page("b", "day-2", 2, status=500)
    timed_out.body = b""
    stored.land(
        page("a", "day-1", 1, {"k": 1}, job_name="it's daily"),
        page("b", "day-1", 1, {"m": 5}, job_name="it's daily"),
        page("a", "day-2", 2, {"k": 2, "l": "lots"}, job_name="it's daily"),
        page("via", "day-2", 2, {"v": 1}, final_url="https://shop.example/target"),
        *(page(f"http://h{number}.example/", "day-2", 2, {"k": 1}) for number in range(30)),
        *(odd, nasty, moved, timed_out),
    )
    return lake


def data(lake, *words):
    return json.loads(lake.cli(*words, "--json").out)


def test_status_lists_the_worst_hosts_first_and_counts_the_rest(lake):
    result = lake.cli("status", "--hosts", 3)
    hosts = result.out.partition("\nhost ")[2].splitlines()[1:]
    assert [line.split() for line in hosts[:2]] == [
        ["down.example", "0", "0", "0", "1", "0"],
        ["shop.example", "3", "0", "1", "1", "3"],
    ]
    assert hosts[3].startswith("and 29 more")
    assert result.code == 1 and "Unhealthy: down.example" in result.out and "\x1b" not in result.out
    assert [each["host"] for each in data(lake, "status", "--host", "H7.example")["hosts"]] == ["h7.example"]


def test_status_as_json(lake):
    assert lake.cli("status", "day-1").code == 0
    status = data(lake, "status")
    assert (status["finished"], status["healthy"], status["host_count"]) == (True, False, 32)
    assert status["pages"] == {"ok": 33, "rejected": 0, "skipped": 1, "failed": 2}
    assert sum(each["pages"] for each in status["reasons"] if each["status"] == "failed") == 2


def test_a_job_is_named_by_id_name_or_unique_start(lake):
    assert data(lake, "status", "it's daily")["job_id"] == "day-2"
    ambiguous, unknown = lake.cli("status", "day-"), lake.cli("status", "%")
    assert ambiguous.code == 2 and "day-2, day-1" in ambiguous.err
    assert unknown.code == 2 and 'no job has the id or name "%"' in unknown.err


@pytest.mark.parametrize("typed", ["shop.example/a", " HTTPS://Shop.Example:443/x/../a?utm_source=y#top "])
def test_show_finds_a_url_as_people_type_it(lake, typed):
    shown = data(lake, "show", typed)
    assert (shown["page_url"], shown["job_id"]) == ("https://shop.example/a", "day-2")
    assert shown["records"] == {
        "product": {"job_id": "day-2", "count": 1, "rows": [{"sku": "k", "price": 2}]}
    }
    [reject] = shown["rejects"]
    assert reject["record"]["sku"] == "l" and "lots" in reject["errors"][0]
    assert [each["job_id"] for each in shown["earlier"]] == ["day-1"]


def test_show_tries_both_schemes_only_if_none_was_typed(lake):
    assert data(lake, "show", "h1.example")["page_url"] == "http://h1.example/"
    result = lake.cli("show", "https://www.h1.example")
    assert result.code == 1 and "but it has http://h1.example/" in result.err


def test_show_gives_an_earlier_job_and_the_rows_that_a_failure_left(lake):
    assert '{"sku":"k","price":1}' in lake.cli("show", "shop.example/a", "--job", "day-1").out
    assert "Rows in product: 1, kept from job day-1" in lake.cli("show", "shop.example/b").out
    raw = lake.cli("show", "shop.example/b", "--raw")
    assert (raw.code, raw.out) == (1, "") and "--job day-1" in raw.err


def test_show_follows_redirects_both_ways(lake):
    assert "pagelake show https://shop.example/a\n" in lake.cli("show", "shop.example/old").out
    assert "redirects to https://shop.example/a" in lake.cli("show", "shop.example/old", "--raw").err
    assert data(lake, "show", "shop.example/target")["page_url"] == "https://shop.example/via"


def test_raw_is_the_stored_bytes(lake, capsysbinary):
    assert main(lake.arguments("show", "shop.example/odd", "--raw")) == 0
    assert capsysbinary.readouterr().out == ODD_BYTES


def test_the_manuals_examples_run(tmp_path, site, monkeypatch):
    lake = Lake(tmp_path)
    [settings] = code_blocks("docs/operations.md", "yaml")
    lake.write("pagelake.yaml", settings.replace("https://shop.example", site.origin))
    lake.map_titles(extra="fetch: {allow_private: true, rate: 0}\n")
    site.pages["*"] = "<h1>Kettle</h1>"
    (tmp_path / "saved").mkdir()
    (tmp_path / "saved/kettle.html").write_text("<h1>Saved kettle</h1>")
    monkeypatch.chdir(tmp_path)
    [cron] = code_blocks("docs/operations.md", "cron")
    scheduled = [part for part in cron.splitlines()[-1].split("&&") if "pagelake" in part]
    lines = [
        *scheduled,
        *(line for each in code_blocks("docs/operations.md", "sh") for line in each.splitlines()),
    ]
    for line in lines:
        words = shlex.split(line.replace("https://shop.example", site.origin), comments=True)
        assert words[0] == "pagelake" and lake.cli(*words[1:]).code == 0, line
    assert lake.titles() == ["Kettle", "Saved kettle"]
