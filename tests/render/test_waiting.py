import asyncio
import time

import pytest

from pagelake.fetch.fetcher import FetchError
from pagelake.render.notes import CUT_SHORT_HEADER
from pagelake.render.waiting import Look, Settling
from tests.support.site import Reply

ADD = "const add = (text) => list.insertAdjacentHTML('beforeend', `<li>${text}</li>`);"
THREE = ["1", "2", "3"]


def page(script, body="<h1>Shop</h1><ul id=list></ul>"):
    return f"<!doctype html><body>{body}<script>{ADD}{script}</script>"


def slowly(text, seconds, **reply):
    return lambda _: time.sleep(seconds) or Reply(text, **reply)


LATE_LISTS = {
    "slow request": "fetch('/slow').then((r) => r.text()).then(() => [1, 2, 3].forEach(add))",
    "request after a timer": """add(1); setTimeout(() => {
        const x = new XMLHttpRequest(); x.onload = () => [2, 3].forEach(add); x.open('GET', '/slow'); x.send()
    }, 300)""",
    "chain of requests": "(async () => { for (const n of [1, 2, 3]) { await fetch('/?' + n); add(n) } })()",
    "long timer": "add(1); setTimeout(() => [2, 3].forEach(add), 1500)",
    "timer as text": "setTimeout('[1, 2, 3].forEach(add)', 200)",
    "interval": "let n = 0; const t = setInterval(() => { add(++n); if (n == 3) clearInterval(t) }, 300)",
    "late module": "add(1); import('/module.js').then((m) => m.rest.forEach(add))",
    "frames": "let n = 0; (function f() { ++n % 10 || add(n / 10); n < 30 && requestAnimationFrame(f) })()",
    "worker": """add(1); const w = new Worker(
        URL.createObjectURL(new Blob(['setTimeout(postMessage, 400, 0)'])));
        w.onmessage = () => [2, 3].forEach(add)""",
    "coming into view": "add(1); new IntersectionObserver(() => [2, 3].forEach(add)).observe(list)",
    "idle callback": "add(1); requestIdleCallback(() => [2, 3].forEach(add))",
    "load event": "onload = () => [1, 2, 3].forEach(add)",
}


@pytest.mark.parametrize("script", LATE_LISTS.values(), ids=LATE_LISTS)
def test_a_list_is_read_when_it_is_whole(renderer, site, script):
    module = slowly("export const rest = [2, 3]", 0.4, content_type="text/javascript")
    site.pages = {"/list": page(script), "/slow": slowly("x", 0.6), "/module.js": module, "*": "x"}
    assert renderer.texts(site.url("/list"), "li", fields=["h1"]) == THREE


@pytest.mark.parametrize("name", ["frames", "coming into view", "idle callback"])
def test_a_new_tab_starts_drawing_for_a_page_that_depends_on_it(renderer, site, name):
    site.pages["/"] = page(LATE_LISTS[name])
    renderer.release()
    assert renderer.texts(site.url(), "li", fields=["h1"]) == THREE


@pytest.mark.parametrize("fields", [["li"], ["//li/text()"], ["li:contains(1)"], []])
def test_a_placeholder_is_not_a_value(renderer, site, fields):
    # An animation's end is work that no sensor sees.
    script = "list.animate([], 300).onfinish = () => { list.innerHTML = ''; add(1) }"
    site.pages["/"] = page(script, "<ul id=list><li>Loading…</li></ul>")
    assert renderer.texts(site.url(), "li", fields=fields) == ["1"]


def test_a_page_that_never_goes_quiet_is_read_whole_and_long_before_the_timeout(renderer, site):
    noise = "setInterval(() => { clock.textContent = Date.now(); fetch('/poll?' + Date.now()) }, 150);"
    script = noise + "[1, 2, 3].forEach((n) => setTimeout(add, n * 200, n))"
    site.pages = {"/": page(script, "<p id=clock></p><ul id=list></ul>"), "*": "x"}
    response = renderer.fetch(site.url(), fields=["li"])
    assert response.body.count(b"<li>") == 1 + 3
    assert len(site.paths) < 100  # 190 polls fit in the timeout


def test_a_page_stops_working_once_it_is_read(renderer, site):
    site.pages = {"/": page("add(1); setTimeout(() => fetch('/late'), 3400)"), "*": "x"}
    renderer.fetch(site.url())
    renderer.run(asyncio.sleep(3.6))
    assert site.paths == ["/"]


def test_data_that_fails_to_come_is_a_failure_worth_retrying(renderer, site):
    site.pages = {"/": page("fetch('/api?key=k').then((r) => r.json()).then(add)"), "*": Reply("", 503)}
    with pytest.raises(FetchError, match=r"/api answered 503") as caught:
        renderer.fetch(site.url(), fields=["li"])
    assert caught.value.transient


def test_a_missing_field_still_gives_the_page(renderer, site):
    site.pages["/"] = page("add(1)")
    assert renderer.texts(site.url(), "li", fields=[".price"]) == ["1"]


@pytest.mark.parametrize("wait_for", ["li:nth-child(3)", "//li[3]", "count(//li) > 2"])
def test_wait_for_outlasts_the_default_wait(renderer, site, wait_for):
    site.pages["/"] = page("list.animate([], 500).onfinish = () => [1, 2, 3].forEach(add)")
    assert renderer.texts(site.url(), "li", wait_for=wait_for) == THREE


def test_wait_time_outlasts_the_default_wait(renderer, site):
    site.pages["/"] = page("list.animate([], 500).onfinish = () => [1, 2, 3].forEach(add)")
    assert renderer.texts(site.url(), "li", wait_time=0.8) == THREE


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"wait_for": ".never", "timeout": 2}, r"wait_for: nothing matched \.never"),
        ({"wait_for": "li["}, "wait_for failed: .*not a valid"),
        ({"load_more": "li["}, "load_more failed: .*not a valid"),
        ({"js_code": "nothing.here()"}, "js_code failed: ReferenceError: nothing is not defined"),
        ({"js_code": "if ("}, "js_code failed: SyntaxError"),
    ],
)
def test_a_step_that_fails_names_itself(renderer, site, settings, reason):
    site.pages["/"] = page("")
    with pytest.raises(FetchError, match=reason) as caught:
        renderer.fetch(site.url(), **settings)
    assert not caught.value.transient


def test_scripts_run_in_order_with_await_under_any_content_policy(renderer, site):
    policy = {"Content-Security-Policy": "script-src 'unsafe-inline'"}
    site.pages = {"/": Reply(page("add(1)"), headers=policy), "/two": slowly("2", 0.2)}
    scripts = [
        "add(await (await fetch('/two')).text()) // a comment",
        "setTimeout(add, 200, 3); return window",
    ]
    assert renderer.texts(site.url(), "li", js_code=scripts, wait_for="//li[3]") == THREE


FEED = """let n = 0, busy = false;
async function more() {
  if (busy || n == 12) return;
  busy = true; await fetch('/api'); for (let i = 0; i < 3; i++) add(++n); busy = false;
}
more();"""
TALL = "<style>li { height: 400px }</style>"
FEEDS = {
    "observer": (
        "new IntersectionObserver(([e]) => e.isIntersecting && more()).observe(end)",
        TALL + "<ul id=list></ul><p id=end>.</p><footer style='height: 2000px'></footer>",
    ),
    "scroll event": (
        "onscroll = () => innerHeight + scrollY >= document.body.offsetHeight - 5 && more()",
        TALL + "<ul id=list></ul>",
    ),
    "inner box": (
        "list.onscroll = () => list.scrollTop + 305 >= list.scrollHeight && more()",
        TALL + "<ul id=list style='height: 300px; overflow: auto'></ul>",
    ),
}


@pytest.mark.parametrize(("script", "body"), FEEDS.values(), ids=FEEDS)
def test_scrolling_goes_on_until_nothing_new_comes(renderer, site, script, body):
    site.pages = {"/": page(FEED + script, body), "/api": slowly("x", 0.1)}
    assert renderer.texts(site.url(), "li", scroll=True) == [str(n) for n in range(1, 13)]


@pytest.mark.parametrize("at_the_end", ["", "b.remove()", "b.hidden = true", "location = '/next'"])
def test_load_more_is_clicked_until_nothing_new_comes(renderer, site, at_the_end):
    script = FEED + f"b.onclick = async () => {{ await more(); if (n == 12) {{ {at_the_end} }} }}"
    site.pages = {"/": page(script, "<ul id=list></ul><button id=b>More</button>"), "/api": slowly("x", 0.1)}
    assert renderer.texts(site.url(), "li", load_more="//button") == [str(n) for n in range(1, 13)]


def test_an_endless_list_is_kept_and_marked(renderer, site):
    site.pages["/"] = page("b.onclick = () => add(1)", "<ul id=list></ul><button id=b>More</button>")
    response = renderer.fetch(site.url(), load_more="#b", timeout=4)
    assert CUT_SHORT_HEADER in response.headers
    assert response.body.count(b"<li>1") > 1


IDLE = Look(False, False, changes=0, progress=0, growth=0, loaded=True, next_timer=None, streaming=False)


@pytest.mark.parametrize(
    ("look", "requests", "seconds"),
    [
        (IDLE, [], 0),
        (IDLE._replace(next_timer=60), [], 0),
        (IDLE._replace(empty=True), [], 1),
        (IDLE._replace(streaming=True), [], 3),
        (IDLE._replace(next_timer=0.1), [], 3),
        (IDLE._replace(next_timer=0.1, placeholder=True), [], 6),
        (IDLE._replace(next_timer=0.1, empty=True), [], 10),
        (IDLE, [0], 8),
        (IDLE._replace(loaded=False), [], 8),
        (IDLE._replace(empty=True), [0], None),
    ],
)
def test_how_long_each_kind_of_work_holds_a_page(look, requests, seconds):
    settling = Settling(0)
    over = (tick / 100 for tick in range(3000) if settling.is_over(look, requests, 0, tick / 100))
    assert next(over, None) == pytest.approx(seconds, abs=0.15)
