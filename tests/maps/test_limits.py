"""Hostile pages and runaway expressions end, with a result or a reason, in little memory."""

import json
import subprocess
import sys

import pytest

from pagelake import cel, regexes, xpath
from pagelake.extraction.engine import Engine
from pagelake.extraction.maps import visit
from tests.support.maps import page_of

CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from pagelake.extraction.engine import Engine
from pagelake.extraction.page import Page
engine = Engine.from_file("map.json", sys.argv[1].encode())
extraction = engine.extract(Page("https://shop.example/", sys.stdin.buffer.read()))
print(json.dumps([len(extraction.rows), extraction.reason]))
"""
ROW = "<tr><td>Tea<td><a href=/tea>12.50</a><td>" + "word " * 32
ROWS = {
    "rows": "r",
    "fields": [{"name": "r", "root": "tr", "fields": [{"name": "a", "css": "a::attr(href)"}]}],
}


def one(**field):
    return {"fields": [{"name": "a", **field}]}


@pytest.mark.parametrize(
    ("make_page", "data", "rows", "reason"),
    [
        (lambda: "<table>" + ROW * 100_000, ROWS, 100_000, ""),
        (lambda: "<div>x" * 100_000, one(css="div"), 1, ""),
        (lambda: "<p>a" * 5_000_000, one(css="p"), 0, "more than 6,000,000 nodes"),
        (
            lambda: "<p>" + "<b><i><u><s>" * 4 + "<p>a" * 1_000_000,
            one(css="p"),
            0,
            "more than 6,000,000 nodes",
        ),
        (lambda: "<div>" * 500 + "x" * 2_000_000, one(css="div", all=True), 0, "more than 256 MiB"),
        (lambda: "[" * 100_000 + "]" * 100_000, one(json="data"), 0, "more than 200 levels"),
        (lambda: json.dumps([1] * 9000), one(json="data.map(n, data)"), 0, "copies a large value"),
    ],
    ids=["20 MB", "deep", "dense", "reopened", "repeated text", "deep JSON", "squared JSON"],
)
def test_a_huge_page_ends_within_a_gigabyte(make_page, data, rows, reason):
    command = [sys.executable, "-c", CAPPED, json.dumps(data)]
    done = subprocess.run(command, input=make_page().encode(), stdout=subprocess.PIPE, check=True)
    count, given = json.loads(done.stdout)
    assert count == rows
    assert reason in (given or "")


@pytest.mark.parametrize(
    ("body", "field", "reason"),
    [
        ("a" * 60 + "!", {"css": "body", "regex": "(a|aa)+$"}, "backtracks too much"),
        (json.dumps([1] * 500), {"json": "data.all(a, data.all(b, a == b))"}, "10,000 loop steps"),
        ("<p>a" * 50_000, {"xpath": "//p[count(following::p) = 3]"}, "searches the page again"),
        ("<p>a" * 50_000, {"xpath": "//p/following-sibling::p[@id]"}, "searches the page again"),
        ("<p>a</p><b>b</b>" * 50_000, {"xpath": "//p[. = //b]"}, "searches the page again"),
        ("<div>" * 50_000, {"xpath": "//div[.//div[.//div[.//p]]]"}, "searches the page again"),
        ("<div>x" * 50_000, {"css": "div", "all": True}, "the map took more than"),
    ],
    ids=["regex", "CEL", "axis in a test", "test on an axis", "join", "nested tests", "nested text"],
)
def test_runaway_work_fails_the_page_and_never_reads_as_a_missing_value(monkeypatch, body, field, reason):
    monkeypatch.setattr(regexes, "MAX_SECONDS", 0.05)
    monkeypatch.setattr(xpath, "MAX_SECONDS", 0.05)
    monkeypatch.setattr(visit, "BASE_SECONDS", 0.3 if "map took" in reason else 60)
    extraction = Engine.from_file("map.json", one(**field)).extract(page_of(body))
    assert extraction.status == "failed"
    assert reason in extraction.reason


@pytest.mark.parametrize("step", [".map(s, s + s)", '.replace("a", "aaaa")', ".map(s, s.replace('', s))"])
def test_cel_that_would_grow_without_end_is_refused_when_compiled(step):
    with pytest.raises(ValueError, match="times larger"):
        cel.Expression("data" + step * 30, ["data"])


def test_a_regex_that_would_compile_to_gigabytes_is_refused():
    with pytest.raises(ValueError, match="repeats a part"):
        regexes.Pattern("((a{999}){999}){999}")
