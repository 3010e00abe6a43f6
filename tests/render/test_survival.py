import asyncio
import tempfile
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import sync_playwright

from pagelake.errors import PagelakeError
from pagelake.fetch.fetcher import FetchError
from pagelake.local.laptop import local_ports
from pagelake.render import browser, chromium, pack, program, tab
from tests.support.browser import Renderer, chromium_pack
from tests.support.site import Reply

GOOD = "<div id=app></div><script>app.innerHTML = '<h1>Good</h1>'</script>"
FILE = Reply(b"PK", content_type="application/zip", headers={"Content-Disposition": "attachment"})


def browser_of(renderer):
    return psutil.Process(renderer.fetcher._chromium._process_id)


def tabs_of(renderer):
    family = [it.as_dict(["pid", "cmdline"], ad_value=[]) for it in browser_of(renderer).children(True)]
    return [psutil.Process(it["pid"]) for it in family if "--type=renderer" in " ".join(it["cmdline"])]


@pytest.mark.parametrize(
    "script",
    [
        "alert('a'); confirm('b'); prompt('c'); print()",
        "onbeforeunload = (event) => event.preventDefault()",
        "open('/good'); link.target = '_blank'; link.click()",
        "link.href = '/file'; link.download = 'x'; link.click()",
        "location = '/file.zip'",
        "onload = () => location = '/file.zip'",
        "throw new Error('broken')",
    ],
)
def test_a_page_that_interrupts_is_read_all_the_same(renderer, site, script):
    site.pages = {"/": f"<a id=link href=/good></a><script>{script}</script>{GOOD}", "/good": GOOD, "*": FILE}
    assert renderer.texts(site.url(), "h1") == renderer.texts(site.url("/good"), "h1") == ["Good"]
    context = renderer.fetcher._chromium.browser.contexts[0]
    for _ in range(200):  # A pop-up is closed in the background.
        if len(context.pages) > 1:
            renderer.run(asyncio.sleep(0.05))
    assert len(context.pages) == 1


@pytest.mark.parametrize("script", ["for (;;);", "onload = () => setTimeout(() => { for (;;); })"])
def test_a_hung_tab_costs_only_its_page(renderer, site, script):
    site.pages = {"/": f"<script>{script}</script>", "/good": GOOD}
    with pytest.raises(FetchError, match="timed out"):
        renderer.fetch(site.url(), timeout=1)
    assert renderer.texts(site.url("/good"), "h1") == ["Good"]


def test_a_page_that_hangs_on_leaving_does_not_fail_the_next(renderer, site):
    site.pages = {
        "/": GOOD + "<script>onpagehide = () => { for (;;); }</script>",
        "/good": GOOD,
    }
    assert renderer.texts(site.url(), "h1") == renderer.texts(site.url("/good"), "h1", timeout=10) == ["Good"]


@pytest.mark.parametrize("victim", ["tab", "browser", "driver"])
@pytest.mark.parametrize("when", ["during a page", "between pages"])
def test_a_crash_costs_at_most_one_try(renderer, site, victim, when):
    site.pages["/good"] = GOOD
    renderer.fetch(site.url("/good"))
    process = browser_of(renderer)
    driver = next(it for it in process.parents() if it.ppid() == psutil.Process().pid)
    victims = {"tab": tabs_of(renderer), "browser": [process], "driver": [driver]}[victim]

    def crash(_=None):
        for it in victims:
            it.kill()
        return GOOD

    if when == "between pages":
        crash()
        renderer.run(asyncio.sleep(1))
    else:
        site.pages["/"] = crash
        with pytest.raises(FetchError) as caught:
            renderer.fetch(site.url())
        assert caught.value.transient
    assert renderer.texts(site.url("/good"), "h1") == ["Good"]


def test_a_hung_browser_is_replaced(renderer, site, monkeypatch):
    site.pages["/"] = GOOD
    renderer.fetch(site.url())
    hung = browser_of(renderer)
    hung.suspend()
    with monkeypatch.context() as patch:
        patch.setattr(browser, "CLOSE_SECONDS", 0.5)
        patch.setattr(chromium, "CLOSE_SECONDS", 0.5)
        assert renderer.texts(site.url(), "h1", timeout=5) == ["Good"]
    assert not hung.is_running() or hung.status() == psutil.STATUS_ZOMBIE


def test_old_tabs_and_browsers_are_retired_and_leave_no_files(site, monkeypatch):
    monkeypatch.setattr(tab, "PAGES_PER_TAB", 2)
    monkeypatch.setattr(browser, "PAGES_PER_BROWSER", 3)
    site.pages["/"] = (
        "<h1 id=h></h1><script>h.textContent = sessionStorage.n = +(sessionStorage.n ?? 0) + 1</script>"
    )
    # Not pytest's folder: Chromium's socket needs a short path.
    with tempfile.TemporaryDirectory() as folder, Renderer() as renderer:
        monkeypatch.setenv("TMPDIR", folder)
        assert [renderer.texts(site.url(), "h1") for _ in range(3)] == [["1"], ["2"], ["1"]]
        process = browser_of(renderer)
        assert "AWS_SECRET_ACCESS_KEY" not in process.environ()
        assert list(Path(folder).iterdir())
        renderer.release()
        assert not process.is_running()
        assert list(Path(folder).iterdir()) == []


@pytest.mark.parametrize(
    ("setting", "reason"),
    [("", "no browser: install Chrome"), ("/nowhere", "names /nowhere"), ("false", "false did not start")],
)
def test_without_a_browser_the_reason_says_so(site, monkeypatch, tmp_path, setting, reason):
    monkeypatch.setenv(program.SETTING, setting)
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    monkeypatch.setattr(program, "_NAMES", ())
    monkeypatch.setattr(program, "_PLACES", ())
    with Renderer() as renderer:
        for _ in range(2):
            with pytest.raises(FetchError, match=reason) as caught:
                renderer.fetch(site.url())
            assert not caught.value.transient


def stand_in_program(tmp_path, monkeypatch, script):
    """A program that counts its starts in a file, and then runs `script`."""
    starts, path = tmp_path / "starts", tmp_path / "browser"
    path.write_text(f'#!/bin/sh\necho >> "{starts}"\nstarts=$(wc -l < "{starts}")\n{script}\n')
    path.chmod(0o755)
    monkeypatch.setenv(program.SETTING, str(path))
    return starts


def test_a_browser_that_crashes_as_it_starts_costs_no_page(site, monkeypatch, tmp_path):
    with sync_playwright() as driver:
        real = program.find_program().path or driver.chromium.executable_path
    script = f'[ $starts -lt {chromium.LAUNCH_TRIES} ] && kill -SEGV $$\nexec "{real}" "$@"'
    starts = stand_in_program(tmp_path, monkeypatch, script)
    site.pages = {"/": GOOD}
    with Renderer() as renderer:
        assert renderer.texts(site.url(), "h1") == ["Good"]
    assert len(starts.read_text()) == chromium.LAUNCH_TRIES


@pytest.mark.parametrize(("script", "tries"), [("kill -SEGV $$", chromium.LAUNCH_TRIES), ("exec sleep 3", 1)])
def test_a_browser_that_never_starts_is_given_up(site, monkeypatch, tmp_path, script, tries):
    starts = stand_in_program(tmp_path, monkeypatch, script)
    monkeypatch.setattr(chromium, "LAUNCH_SECONDS", 2)
    with Renderer() as renderer, pytest.raises(FetchError, match="did not start"):
        renderer.fetch(site.url())
    assert len(starts.read_text()) == tries


@pytest.mark.built
def test_the_lambda_pack_is_checked_and_renders(site, monkeypatch, tmp_path):
    monkeypatch.delenv(program.SETTING, raising=False)
    monkeypatch.setattr(pack, "_installed", None)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    objects = local_ports(tmp_path / "lake").objects
    with pytest.raises(PagelakeError, match="is not at browser/"):
        pack.install(objects)
    objects.put(pack.KEY, b"something else")
    with pytest.raises(PagelakeError, match="does not have the SHA-256"):
        pack.install(objects)
    objects.delete([pack.KEY])
    pack.stage(objects, chromium_pack().parent)
    pack.install(objects)
    site.pages["/"] = GOOD
    with Renderer() as renderer:
        assert renderer.texts(site.url(), "h1") == ["Good"]
        assert browser_of(renderer).exe().startswith(str(tmp_path))
