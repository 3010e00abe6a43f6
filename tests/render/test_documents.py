import asyncio
import gzip

import pytest

from pagelake.config.settings import FetchSettings
from pagelake.fetch.fetcher import FetchError, Request
from tests.support.site import Reply

SHELL = "<div id=app></div><script>app.innerHTML = '<h1>Made ' + location.hash + '</h1>'</script>"


def test_the_body_is_utf8_whatever_the_page_was(renderer, site):
    source = "<meta charset=shift_jis><h1>日本</h1><script>document.write('<h1>€\\ud800</h1>')</script>"
    body = source.replace("€", "\\u20ac").encode("shift_jis")
    site.pages["/"] = Reply(body, content_type="text/html", headers={"X-Kept": "1"})
    response = renderer.fetch(site.url())
    assert response.rendered
    assert "<h1>日本</h1>" in response.body.decode()
    assert "<h1>€\ufffd</h1>" in response.body.decode()
    assert response.headers["content-type"] == "text/html; charset=utf-8"
    assert response.headers["x-kept"] == "1"


def test_a_page_that_names_no_encoding_reads_as_it_does_unrendered(renderer, site):
    site.pages = {
        "/utf8": Reply("<h1>Café</h1>", content_type="text/html"),
        "/latin": Reply("<h1>Café</h1>".encode("cp1252"), content_type="text/html"),
        "/ascii": Reply("<script src=/s.js></script>", content_type="text/html"),
        "/s.js": Reply("document.write('<h1>Café</h1>')", content_type="text/javascript"),
    }
    assert [renderer.texts(site.url(path), "h1") for path in ("/utf8", "/latin", "/ascii")] == [["Café"]] * 3


def test_a_compressed_page_is_rendered(renderer, site):
    site.pages["/"] = Reply(gzip.compress(SHELL.encode()), headers={"Content-Encoding": "gzip"})
    assert renderer.texts(site.url(), "h1") == ["Made"]


def test_images_fonts_and_media_are_not_requested(renderer, site):
    site.pages["/"] = """<style>@font-face { font-family: f; src: url(/f.woff2) }
        p { font-family: f; background: url(/b.png) }</style><link rel=icon href=/favicon.ico>
        <p>Text</p><img src=/i.png><video src=/v.mp4 poster=/p.png autoplay></video><audio src=/a.mp3></audio>
        <script src=/s.js></script>
        <script>new Image().src = '/n.png'; navigator.sendBeacon('/beacon')</script>"""
    renderer.fetch(site.url(), wait_time=0.3)
    assert site.paths == ["/", "/s.js"]


def test_a_page_that_the_last_one_prefetched_is_fetched_as_any_other(renderer, site):
    rules = '<p>Text</p><script type=speculationrules>{"prefetch": [{"urls": ["/next"]}]}</script>'
    site.pages = {"/": rules, "/next": SHELL}
    renderer.fetch(site.url(), wait_time=0.2)
    assert renderer.texts(site.url("/next"), "h1", request={"headers": {"X-Key": "k"}}) == ["Made"]
    assert site.visits[-1].headers["x-key"] == "k"


def test_each_hash_route_gets_its_own_content_on_a_reused_tab(renderer, site):
    site.pages["/"] = SHELL
    for route in ["#/a", "#/b", "#/b", "", "#!c"]:
        assert renderer.texts(site.url("/" + route), "h1") == [f"Made {route}".strip()]


def test_shadow_trees_are_stored_as_they_are_shown(renderer, site):
    site.pages["/"] = """<x-card><b>slotted</b><b slot=none>unseen</b></x-card>
        <div><template shadowrootmode=open><p>declared</p></template></div>
        <script>customElements.define('x-card', class extends HTMLElement {
          root = this.attachShadow({mode: 'closed'});
          connectedCallback() { setTimeout(() => this.root.innerHTML = '<p>late <slot></slot></p>', 100) }
        })</script>"""
    assert renderer.texts(site.url(), "x-card, div > p", fields=["x-card p"]) == ["late slotted", "declared"]


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (Reply("", 301, {"Location": "/new#/route"}), 301),
        (Reply("", 307, {"Location": "/new#/route"}), 307),
        ("<script>location.replace('/new#/route')</script>", 302),
        ("<p>Moved</p><script>setTimeout(() => location = '/new#/route', 300)</script>", 302),
        ("<meta http-equiv=refresh content='1; url=/new#/route'><p>Moved</p>", 302),
    ],
)
def test_a_redirect_is_returned_and_not_followed(renderer, site, reply, status):
    site.pages = {"/": reply, "/new": SHELL}
    response = renderer.fetch(site.url())
    assert (response.status, response.rendered) == (status, False)
    assert response.headers["location"].endswith("/new#/route")
    assert site.paths == ["/"]


def test_cookies_that_the_document_sets_go_with_its_requests_and_the_next_page(renderer, site):
    cookies = "a=1; Expires=Wed, 21 Oct 2099 07:28:00 GMT, b=2; HttpOnly"
    site.pages = {
        "/": Reply("<p>Text<script src=/s.js></script>", headers={"Set-Cookie": cookies}),
        "*": SHELL,
    }
    renderer.fetch(site.url())
    renderer.fetch(site.url("/next"))
    assert [visit.headers.get("cookie") for visit in site.visits] == [None, "a=1; b=2", "a=1; b=2"]


def test_a_page_may_reload_itself_but_not_for_ever(renderer, site):
    once = "<script>document.cookie = 'seen=1'; setTimeout(() => location.reload(), 100)</script>"
    site.pages["/"] = lambda handler: SHELL if "seen=1" in handler.headers.get("Cookie", "") else once
    site.pages["/loop"] = "<script>location.reload()</script>"
    assert renderer.texts(site.url(), "h1") == ["Made"]
    with pytest.raises(FetchError, match="keeps reloading"):
        renderer.fetch(site.url("/loop"))


@pytest.mark.parametrize(
    ("reply", "body"),
    [
        (Reply('{"é": 1}', content_type="application/json"), '{"é": 1}'.encode()),
        (Reply(b"PK", content_type="application/zip", headers={"Content-Disposition": "attachment"}), b""),
        (Reply(b"%PDF", content_type="application/pdf"), b""),
        (Reply(SHELL, 404), SHELL.encode()),
        (Reply("Slow down", 429), b"Slow down"),
        (Reply("", 204), b""),
    ],
)
def test_what_is_no_html_page_comes_back_as_it_was_sent(renderer, site, reply, body):
    site.pages = {"/": reply, "/next": SHELL}
    response = renderer.fetch(site.url())
    assert (response.status, response.body, response.rendered) == (reply.status, body, False)
    assert renderer.texts(site.url("/next"), "h1") == ["Made"]


@pytest.mark.parametrize(
    ("source", "rendered"),
    [
        (SHELL, True),
        ("<h1></h1><p>Free delivery</p><script src=/s.js></script>", True),
        ("<h1>Static</h1><p>Free delivery</p><script src=/s.js></script>", False),
        ("<p>No heading and no script</p>", False),
    ],
)
def test_a_page_sent_on_a_guess_is_rendered_only_if_it_looks_scripted(renderer, site, source, rendered):
    site.pages["/"] = source
    response = renderer.fetch(site.url(), fields=["h1"], request={"only_if_needed": True})
    assert response.rendered == rendered
    assert rendered or (response.body, site.paths) == (source.encode(), ["/"])


@pytest.mark.parametrize(
    "reply",
    [
        Reply(gzip.compress(b" " * 50_000_000), headers={"Content-Encoding": "gzip"}),
        "<body><script>document.body.append('é'.repeat(60000))</script>",
    ],
    ids=["as sent", "as rendered"],
)
def test_a_page_past_the_size_limit_is_refused(renderer, site, reply):
    site.pages["/"] = reply
    with pytest.raises(FetchError, match="over the limit of 100000 bytes"):
        renderer.fetch(site.url(), max_bytes=100_000)


def test_a_truncated_page_is_a_failure(renderer, site):
    def truncate(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 99\r\n\r\n<h1>Ha")

    site.pages["/"] = truncate
    with pytest.raises(FetchError) as caught:
        renderer.fetch(site.url())
    assert caught.value.transient


def test_pages_rendered_side_by_side_are_all_drawn_and_stay_apart(renderer, site):
    site.pages["*"] = """<h1>Page</h1><script>let frames = 5; (function draw() {
        frames-- ? requestAnimationFrame(draw) : document.body.append(location.pathname) })()</script>"""

    async def fetch_all():
        requests = [Request(site.url(f"/page-{n}."), FetchSettings()) for n in range(4)]
        return await asyncio.gather(*map(renderer.fetcher.fetch, requests))

    renderer.fields = ()
    for number, response in enumerate(renderer.run(fetch_all())):
        assert response.body.count(b"/page-") == response.body.count(b"/page-%d." % number) == 1
