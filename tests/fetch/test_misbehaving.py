import gzip
import socket
import time
from itertools import pairwise

import pytest

from tests.support.fetching import Fetching
from tests.support.lake import page
from tests.support.site import Reply, Site


def raw(data, then_wait=0):
    def answer(handler):
        handler.wfile.write(data)
        time.sleep(then_wait)

    return answer


def drip(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
    for _ in range(40):
        handler.wfile.write(b"x")
        time.sleep(0.1)


def in_turn(*replies):
    left = list(replies)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


def redirect(target, status=302, **headers):
    return Reply("", status, {"Location": target, **headers})


HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
GZIP = {"Content-Encoding": "gzip"}
CASES = {
    "/fine": (page("Fine"), "fetched", None),
    "/gzip": (Reply(gzip.compress(page("Fine").encode()), headers=GZIP), "fetched", None),
    "/json": (Reply('{"a": 1}', content_type="application/vnd.api+json"), "fetched", None),
    "/stall": (raw(b"", 3), "failed", "timed out after 1 s"),
    "/drip": (drip, "failed", "timed out after 1 s"),
    "/hang-up": (raw(b""), "failed", "closed the connection"),
    "/short": (raw(HEAD + b"Content-Length: 999\r\n\r\n<h1>Half"), "failed", "truncated"),
    "/short-chunks": (raw(HEAD + b"Transfer-Encoding: chunked\r\n\r\n4\r\n<h1>\r\n"), "failed", "truncated"),
    "/short-gzip": (
        Reply(gzip.compress(page("x" * 999).encode())[:-20], headers=GZIP),
        "failed",
        "truncated",
    ),
    "/not-gzip": (Reply("<h1>Plain</h1>", headers=GZIP), "failed", "corrupt"),
    "/garbage": (raw(b"\0\1 hello\r\n\r\n"), "failed", "not valid HTTP"),
    "/bomb": (Reply(gzip.compress(b" " * 2**26, 1), headers=GZIP), "failed", "too large"),
    "/huge": (raw(HEAD + b"Content-Length: 9999999999\r\n\r\n", 3), "failed", "too large"),
    "/empty": (Reply(""), "failed", "empty"),
    "/missing": (Reply("", 404), "failed", "HTTP 404"),
    "/broken": (Reply("", 500), "failed", "HTTP 500"),
    "/file.pdf": (Reply("%PDF", content_type="application/pdf"), "skipped", "application/pdf"),
    "/mislabelled": (Reply("%PDF-1.4 <h1>"), "skipped", "not a page"),
    "/loop": (redirect("/loop"), "failed", "redirect loop"),
    "/permanent-loop": (redirect("/permanent-loop", 301), "failed", "redirect loop"),
    "/endless": (redirect("/endless/x"), "failed", "too many redirects"),
    "/to-file": (redirect("file:///etc/passwd"), "failed", "only http and https"),
    "/nowhere": (Reply("", 302), "failed", "HTTP 302"),
    "/unasked-304": (Reply("", 304), "failed", "HTTP 304"),
    "/captcha": (
        "<title>Just a moment...</title><p>Enable JavaScript and cookies to continue",
        "failed",
        "block",
    ),
}


def test_every_kind_of_bad_answer_ends_with_its_reason(tmp_path):
    pages = {path: reply for path, (reply, *_) in CASES.items()}
    fetching = Fetching(tmp_path, {"pagelake.yaml": "fetch: {timeout: 1, retries: 0, max_bytes: 3000000}"})
    with Site({**pages, "/robots.txt": "", "*": lambda request: redirect(request.path + "x")}) as site:
        captures = fetching.run([site.url(path) for path in CASES], site.origin, concurrency=8)
    assert captures.keys() == CASES.keys()
    for path, (_, outcome, reason) in CASES.items():
        assert captures[path].outcome == outcome, path
        assert reason in captures[path].reason if reason else captures[path].reason is None, captures[
            path
        ].reason
    assert captures["/gzip"].body == captures["/fine"].body
    assert [path for path, capture in captures.items() if capture.gone] == ["/missing"]
    assert site.paths.count("/hang-up") == 1


def test_a_server_that_closes_each_connection_unannounced_loses_no_page(fetching):
    body = page("Fine").encode()
    moved = raw(b"HTTP/1.1 302 Found\r\nLocation: /caf\xe9\r\nContent-Length: 0\r\n\r\n", 0.1)
    fine = raw(HEAD + b"Content-Length: %d\r\n\r\n%s" % (len(body), body), 0.1)
    with Site({"/robots.txt": "", "/caf%E9": fine, "/a": moved, "/b": moved}) as site:
        captures = fetching.run([site.url("/a"), site.url("/b")])
    assert [(each.outcome, each.final_url) for each in captures.values()] == [
        ("fetched", site.url("/caf%E9"))
    ] * 2


def test_a_stall_is_tried_less_often_than_a_quick_failure(fetching):
    fetching.configure({"pagelake.yaml": "fetch: {timeout: 0.5}"})
    with Site({"/": raw(b"", 2)}) as site, Site({"*": raw(b"", 2)}, "127.0.0.2") as silent:
        captures = fetching.run([site.url(), silent.url()])
    assert ["timed out" in capture.reason for capture in captures.values()] == [True, True]
    assert (site.paths, [visit.path for visit in silent.visits]) == (["/"] * 2, ["/robots.txt"] * 2)


def test_passing_trouble_is_retried_and_lasting_trouble_is_not(fetching):
    pages = {
        "/flaky": in_turn(Reply("", 502), page("Back")),
        "/broken": Reply("", 500),
        "/no": Reply("", 403),
    }
    fetching.configure({"pagelake.yaml": "fetch: {retries: 1}"})
    with Site(pages) as site:
        captures = fetching.run([site.url(path) for path in pages], site.origin)
    assert sorted(site.paths) == ["/broken", "/broken", "/flaky", "/flaky", "/no"]
    assert [captures[path].outcome for path in pages] == ["fetched", "failed", "failed"]


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_pauses_the_whole_host_and_slows_it(fetching, status):
    pages = {
        "/0": in_turn(Reply("", status, {"Retry-After": "1"}), page("0")),
        "*": page("Other"),
        "/robots.txt": "",
    }
    with Site(pages) as site:
        captures = fetching.run([site.url(f"/{n}") for n in range(3)])
    gaps = [after.started - before.started for before, after in pairwise(site.visits[1:])]
    assert gaps[0] >= 1 and gaps[1] >= 0.1
    assert {capture.outcome for capture in captures.values()} == {"fetched"}


def test_a_very_long_retry_after_is_obeyed_by_later_jobs_without_waiting(fetching):
    with Site({"/robots.txt": "", "*": Reply("", 429, {"Retry-After": "7200"})}) as site:
        captures = fetching.run([site.url("/a"), site.url("/b")]) | fetching.run([site.url("/c")])
    assert site.paths == ["/a"]
    first, *others = captures.values()
    assert (first.http_status, ["Retry-After" in capture.reason for capture in others]) == (429, [True] * 2)


def test_a_slow_host_and_a_dead_one_hold_up_no_other(fetching):
    with socket.socket() as unused:
        unused.bind(("127.0.0.3", 0))
        dead = [f"http://127.0.0.3:{unused.getsockname()[1]}/{n}" for n in range(200)]
    fetching.configure({"pagelake.yaml": "fetch: {retries: 0}"})
    with Site({"*": page("Quick")}) as quick, Site(host="127.0.0.2") as slow:

        def after_the_others(_):
            while len(quick.paths) < 30:
                time.sleep(0.01)
            return page("Slow")

        slow.pages["*"] = after_the_others
        captures = fetching.run([slow.url(), *dead, *(quick.url(f"/{n}") for n in range(30))])
    assert captures[slow.url()].outcome == "fetched"
    assert all("connection refused" in captures[url].reason for url in dead)


def test_a_host_that_dies_midway_fails_its_other_urls_without_asking_for_each(fetching, monkeypatch):
    monkeypatch.setattr("pagelake.fetch.pacer.Pacer.hold", lambda *_: None)
    fetching.configure({"pagelake.yaml": "fetch: {retries: 0}"})
    with Site({"/robots.txt": in_turn("", None), "*": lambda _: None}) as site:
        captures = fetching.run([site.url(f"/{n}") for n in range(100)])
    assert len(site.paths) == 5
    assert [capture.outcome for capture in captures.values()] == ["failed"] * 100
