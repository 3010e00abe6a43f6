import gzip
import io
import json
import os
import signal
import subprocess
import sys
import time

import pytest

from pagelake import isolation
from pagelake.config import saved_pages
from pagelake.extraction import raw_page
from tests.support.site import Reply, Site

URL = "https://a.test/p/1"
FILES = {
    "page.html": "<h1>Lamp</h1><b>$5</b><i>big</i>",
    "title.yaml": "fields: [{name: title, css: h1}]",
    "raw.yaml": "steps: [{kind: extractor, params: {kind: raw}}]",
}
STORED = {
    "maps/a.test.yaml": """
        schema_id: item
        labels: [retail]
        conditions: [{kind: url_patterns, params: {allow: [/p/*]}}]
        map: {fields: [{name: price, css: b}, {name: size, css: i}]}
    """,
    "schemas/item.yaml": """
        required: [price]
        type: object
        properties: {price: {type: number}, size: {type: integer}}
    """,
}


@pytest.fixture(autouse=True)
def _files(write):
    write(FILES)


def listing(*files):
    return "".join(
        json.dumps({"id": n, "url": f"{URL}{n}", "file": file}) + "\n" for n, file in enumerate(files)
    )


def test_a_file_applies_whatever_the_host_and_whatever_else_is_broken(cli, write):
    write({"maps/a.test.yaml": "broken: ["})
    ran = cli("parse", "-f", "title.yaml", URL, "--content", "page.html")
    assert (ran.code, ran.err) == (0, "")
    assert ran.lines == [
        {"url": URL, "status": "ok", "record": {"title": "Lamp"}, "extractor": "data_map", "schema": None}
    ]


def test_the_stored_configuration_applies_without_a_file(cli, write):
    write(STORED | {"bad.html": "<b>call us</b>"})
    (ok,) = cli("parse", URL, "--content", "page.html").lines
    assert ok["record"] == {"price": 5, "size": None} and "size" in ok["errors"][0]
    (rejected,) = cli("parse", URL, "--content", "bad.html").lines
    assert rejected["status"] == "rejected" and "price" in rejected["reason"] and "record" not in rejected
    (skipped,) = cli("parse", "a.test/about", "--content", "page.html").lines
    assert skipped["status"] == "skipped" and "url_patterns" in skipped["reason"]
    unmapped = cli("parse", "b.test", "--content", "page.html")
    assert "Lamp" in unmapped.lines[0]["record"]["markdown"] and "no map" in unmapped.err


def test_a_host_file_finds_the_schemas_beside_it(cli, write):
    write({f"site/{name}": text for name, text in STORED.items()})
    ran = cli("parse", "https://b.test/p/1", "--content", "page.html", "-f", "site/maps/a.test.yaml")
    assert ran.lines[0]["schema"] == "item"


def test_a_pipelines_file_can_call_on_the_stored_map_and_labels(cli, write):
    steps = """
        steps:
          - {kind: condition, params: [{kind: host_labels, params: {allow: retail}}]}
          - {kind: extractor, params: {kind: host_data_map, params: {validate: true}}}
    """
    write(STORED | {"steps.yaml": steps})
    assert cli("parse", URL, "--content", "page.html", "-f", "steps.yaml").lines[0]["record"]["price"] == 5
    for url, condition in (("b.test/p/1", "host_labels"), ("a.test/about", "url_patterns")):
        assert condition in cli("parse", url, "--content", "page.html", "-f", "steps.yaml").lines[0]["reason"]


def test_labels_context_and_standard_input(cli, write, monkeypatch):
    write(
        {
            "f.yaml": "conditions: {kind: url_labels, params: {allow: a}}\n"
            "fields: [{name: c, context: k}, {name: j, json: data.x}]"
        }
    )
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b'{"x": 1}')))
    options = ["--content-type", "application/json", "--label", "a", "--context", "k=v=w"]
    assert cli("parse", URL, "--content", "-", "-f", "f.yaml", *options).lines[0]["record"] == {
        "c": "v=w",
        "j": 1,
    }


def test_a_page_resaved_as_utf8_is_read_so_unless_a_type_is_given(cli, write):
    write(
        {
            "old.html": "<meta charset=iso-8859-1><h1>Café</h1>",
            "true.html": b"<meta charset=latin1><h1>Caf\xe9",
        }
    )
    for arguments, title in (
        (["old.html"], "Café"),
        (["true.html"], "Café"),
        (["old.html", "--content-type", "text/html"], "CafÃ©"),
    ):
        assert cli("parse", URL, "-f", "title.yaml", "--content", *arguments).lines[0]["record"] == {
            "title": title
        }


def test_explain_says_what_matched_and_what_did_not(cli, write):
    write({"f.yaml": "fields: [{name: title, css: h1}, {name: sku, css: .sku}]"})
    ran = cli("parse", URL, "--content", "page.html", "-f", "f.yaml", "--explain")
    assert [(each["field"], each["found"]) for each in ran.lines[0]["explain"]] == [
        ("title", True),
        ("sku", False),
    ]
    assert '+ title = "Lamp"' in ran.err and "- sku" in ran.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([URL, "--content", "none.html"], "cannot read none.html"),
        ([URL, "--content", "page.html", "-f", "none.yaml"], "cannot read none.yaml"),
        ([URL, "--content", "page.html", "-f", "empty.yaml"], "empty.yaml: says nothing to extract"),
        (
            [URL, "--content", "page.html", "-f", "named.yaml"],
            'named.yaml:1: schema_id: unknown schema "item"',
        ),
        (["page.html"], "--content"),
        (["ftp://a.test/", "--content", "page.html"], "only http and https"),
        (["--pages", "none.jsonl"], "cannot read none.jsonl"),
    ],
)
def test_a_wrong_call_exits_2_with_its_cause(cli, write, arguments, cause):
    write({"empty.yaml": "", "named.yaml": "schema_id: item\nfields: [{name: a, css: b}]"})
    ran = cli("parse", *arguments)
    assert (ran.code, ran.out) == (2, "") and cause in ran.err


def test_a_page_is_fetched_only_past_the_guard(cli):
    with Site({"/old": Reply("", 302, {"Location": "/new"}), "/new": FILES["page.html"]}) as site:
        refused = cli("parse", site.url("/old"), "-f", "title.yaml")
        assert (
            refused.lines[0]["status"] != "ok" and "private" in refused.lines[0]["reason"] and not site.visits
        )
        (line,) = cli("parse", site.url("/old"), "-f", "title.yaml", "--allow-private").lines
        assert (line["url"], line["final_url"], line["record"]) == (
            site.url("/old"),
            site.url("/new"),
            {"title": "Lamp"},
        )
        missing = cli("parse", site.url("/none"), "--allow-private")
        assert missing.code == 1 and "404" in missing.lines[0]["reason"]


def test_a_page_whose_map_finds_nothing_is_rendered(cli):
    script = "<script>document.body.insertAdjacentHTML('beforeend', '<h1>Late</h1>')</script>"
    with Site({"/": f"<body><p>{'Plenty of other words. ' * 50}</p>{script}"}) as site:
        assert cli("parse", site.url(), "-f", "title.yaml", "--allow-private").lines[0]["record"] == {
            "title": "Late"
        }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_is_answered_in_order_and_a_bad_line_costs_only_itself(cli, write, encoding):
    pages = {f"set/p/{n}.html.gz": gzip.compress(f"<h1>{n}</h1>".encode()) for n in range(50)}
    pages["set/p/7.html.gz"] = pages["set/p/7.html.gz"][:-9]
    text = listing(*(f"p/{n}.html.gz" for n in range(51))) + '\nnot json\n{"id": "x", "file": "p/1.html.gz"}'
    write(pages | {"set/list.jsonl": text.replace("\n", "\r\n").encode(encoding)})
    ran = cli("parse", "--pages", "set/list.jsonl", "-f", "title.yaml")
    assert [line["id"] for line in ran.lines] == [*range(51), None, "x"]
    assert [line["record"]["title"] for line in ran.lines if line["status"] == "ok"] == [
        str(n) for n in range(50) if n != 7
    ]
    assert (
        "list.jsonl:53: not a JSON object" in ran.lines[-2]["reason"] and '"url"' in ran.lines[-1]["reason"]
    )
    assert (ran.code, ran.err) == (0, "pages: 49 ok, 4 failed\n")


def test_a_page_that_crashes_or_hangs_the_parser_costs_only_itself(cli, write, monkeypatch):
    extract = raw_page.RawPage.extract

    def misbehave(self, page, *rest):
        if page.body == b"crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if page.body == b"hang":
            signal.setitimer(signal.ITIMER_REAL, signal.getitimer(signal.ITIMER_REAL)[0] / 1000)
            time.sleep(600)
        return extract(self, page, *rest)

    monkeypatch.setattr(raw_page.RawPage, "extract", misbehave)
    files = ["crash", *["page.html"] * 20, "hang", "crash", *["page.html"] * 20, "crash"]
    write({"crash": "crash", "hang": "hang", "list.jsonl": listing(*files)})
    lines = cli("parse", "--pages", "list.jsonl", "-f", "raw.yaml").lines
    assert [line["id"] for line in lines] == list(range(len(files)))
    assert [line["status"] == "ok" for line in lines] == [file == "page.html" for file in files]
    assert (
        "crashed" in lines[0]["reason"]
        and f"within {isolation.TASK_SECONDS:g} seconds" in lines[21]["reason"]
    )
    assert cli("parse", URL, "--content", "crash", "-f", "raw.yaml").code == 1


def test_gzip_is_read_whole_and_only_up_to_the_limit(cli, write, monkeypatch):
    monkeypatch.setattr(saved_pages, "MAX_PAGE_BYTES", 1000)
    write({"two.gz": gzip.compress(b"<h1>La") + gzip.compress(b"mp"), "bomb.gz": gzip.compress(bytes(9999))})
    assert cli("parse", URL, "--content", "two.gz", "-f", "title.yaml").lines[0]["record"] == {
        "title": "Lamp"
    }
    assert "larger than" in cli("parse", URL, "--content", "bomb.gz").err


def test_any_id_is_echoed_and_a_line_in_another_encoding_is_refused(cli, write):
    write({"l.jsonl": b'{"id": %d, "url": "a.test", "file": "page.html"}\n{"url": "a.test/\xe9"}' % 2**70})
    big, legacy = cli("parse", "--pages", "l.jsonl", "-f", "title.yaml").lines
    assert (big["id"], big["status"]) == (2**70, "ok") and "not UTF-8" in legacy["reason"]


def test_near_duplicates_in_a_list_are_skipped(cli, write):
    write(
        {
            "f.yaml": "conditions: [{kind: fingerprint}]\n" + FILES["title.yaml"],
            "l.jsonl": listing(*["page.html"] * 40),
        }
    )
    assert [line["status"] for line in cli("parse", "--pages", "l.jsonl", "-f", "f.yaml").lines] == ["ok"] + [
        "skipped"
    ] * 39


def test_a_record_stays_on_one_line_for_any_reader(cli, write):
    write({"odd.html": "a\u2028b\x85c"})
    assert (
        cli("parse", URL, "--content", "odd.html", "-f", "raw.yaml").lines[0]["record"]["content"]
        == "a\u2028b\x85c"
    )


def test_a_piped_list_is_answered_line_by_line():
    command = [sys.executable, "-m", "pagelake", "parse", "--pages", "-", "-f", "title.yaml"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
    ) as process:
        for _ in range(2):
            process.stdin.write(listing("page.html"))
            assert json.loads(process.stdout.readline())["record"] == {"title": "Lamp"}
    assert process.returncode == 0


def test_a_map_with_no_schema_shows_its_nulls_beside_the_reason(write, cli):
    write({"page.html": "<p>Other", "map.yaml": "fields: [{name: a, css: h1}, {name: b, css: i, all: true}]"})
    [line] = cli("parse", URL, "--content", "page.html", "-f", "map.yaml").lines
    assert (line["status"], line["record"]) == ("ok", {"a": None, "b": []})
    assert "matched nothing" in line["reason"]


@pytest.mark.parametrize(
    ("body", "content_type", "status", "reason"),
    [
        ("<title>Access Denied</title><h1>Access Denied</h1>", "text/html", "failed", "block or captcha"),
        (" ", "text/html", "failed", "empty"),
        ("%PDF-1.4 <h1>x</h1>", "application/pdf", "skipped", "not a page"),
    ],
)
def test_a_saved_page_is_screened_as_a_fetched_one_is(write, cli, body, content_type, status, reason):
    write(FILES | {"page.html": body})
    call = ("parse", URL, "--content", "page.html", "--content-type", content_type, "-f", "title.yaml")
    [line] = cli(*call).lines
    assert line["status"] == status
    assert reason in line["reason"]


@pytest.mark.parametrize("test", ['"Content-Type" in headers', 'headers["CONTENT-TYPE"] == "text/html"'])
def test_a_header_is_found_in_any_case(write, cli, test):
    condition = {"kind": "expression", "params": {"expression": test}}
    host_file = {"conditions": [condition], "map": {"fields": [{"name": "title", "css": "h1"}]}}
    write(FILES | {"host.json": json.dumps(host_file)})
    [line] = cli("parse", URL, "--content", "page.html", "-f", "host.json").lines
    assert line["record"] == {"title": "Lamp"}
