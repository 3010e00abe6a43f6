"""`render: auto`, through the command line."""

import json

import pytest

from pagelake.extract.stage import ExtractStage
from pagelake.local.laptop import local_ports
from pagelake.render.program import SETTING
from tests.support.docs import code_blocks
from tests.support.lake import Lake
from tests.support.site import Reply

PROSE = "<p>" + "Delivery is free, and so are returns. " * 8 + "</p>"
COUNTER = "<script src=/count.js></script>"


def static(title):
    return f"<h1>{title}</h1><p>In stock</p>{COUNTER}"


def shell(title):
    return f"<div id=app></div><script>app.innerHTML = '<h1>{title}</h1>'</script>"


def half_filled(title):
    return f"<h1 id=h></h1>{PROSE}<script>h.textContent = '{title}'</script>"


@pytest.fixture
def lake(tmp_path):
    return Lake(tmp_path).map_titles()


def run(lake, site, pages):
    site.pages |= pages
    site.visits.clear()
    lake.run(*map(site.url, pages))
    latest = "SELECT arg_max(job_id, fetched_at) FROM pages"
    rendered = lake.column(f"SELECT page_url FROM pages WHERE rendered AND job_id = ({latest})")
    return {url.removeprefix(site.origin) for url in rendered}


@pytest.mark.parametrize("directories", [("static", "app"), ("p", "p")], ids=["apart", "together"])
def test_100_static_and_20_scripted_pages_give_120_rows_with_no_static_page_rendered(lake, site, directories):
    scripted = {f"/{directories[1]}/{n}": (shell, half_filled)[n % 2](f"Item {n}") for n in range(20)}
    site.pages = scripted | {f"/{directories[0]}/{n}": static(f"Item {n}") for n in range(20, 120)}
    site.pages["/"] = "".join(f"<a href={path}>An item</a>" for path in site.pages)
    assert lake.run(site.url(), "--crawl").code == 0
    assert lake.titles() == sorted(f"Item {n}" for n in range(120))
    assert set(lake.column("SELECT page_url FROM pages WHERE rendered")) == set(map(site.url, scripted))
    assert "/count.js" not in site.paths


def test_a_scripted_section_is_learned_and_unlearned_without_losing_a_row(lake, site):
    pages = {f"/app/{n}": shell(f"Item {n}") for n in range(5)}
    assert run(lake, site, pages) == set(pages)
    assert len(site.paths) == 10

    changed = {"/app/5": half_filled("Item 5"), "/app/6": static("Item 6"), "/app/7": shell("Item 7")}
    assert run(lake, site, changed) == {"/app/5", "/app/7"}
    assert sorted(site.paths) == list(changed)
    assert lake.titles() == [f"Item {n}" for n in range(8)]

    assert run(lake, site, {"/app/8": static("Item 8")}) == set()
    assert "upgrade-insecure-requests" not in site.visits[-1].headers


def test_a_broken_template_stops_being_rendered_but_its_scripted_neighbour_does_not(lake, site):
    broken = f"<h2>No title</h2>{PROSE}{COUNTER}"
    assert len(run(lake, site, {f"/p/{n}": broken for n in range(3)})) == 3
    assert run(lake, site, {"/p/0": broken, "/p/3": broken, "/p/4": half_filled("Item")}) == {"/p/4"}
    assert lake.titles() == ["Item"]
    assert "scripts of pages like this one changed nothing" in lake.outcomes(site.origin)["/p/3"][1]


def test_pages_whose_data_is_missing_say_nothing_about_others_but_rest_themselves(lake, site):
    script = "fetch('/api' + location.pathname).then((r) => r.json()).then((t) => h.textContent = t)"
    page = f"<h1 id=h></h1>{PROSE}<script>{script}</script>"
    site.pages["/api/p/3"] = Reply('"Item"', content_type="application/json")
    run(lake, site, {f"/p/{n}": page for n in range(3)})
    assert run(lake, site, {"/p/0": page, "/p/3": page}) == {"/p/0", "/p/3"}
    assert lake.titles() == ["Item"]
    assert [len(run(lake, site, {"/p/0": page})) for _ in range(4)] == [1, 0, 0, 1]


def test_a_skipped_shell_is_rendered_for_its_links(tmp_path, site):
    condition = "conditions: [{kind: url_patterns, params: {allow: [{pathname: /p/*}]}}]"
    lake = Lake(tmp_path).map_titles(extra=condition)
    site.pages = {"/": shell("<a href=/p/1>Shop</a>"), "/p/1": static("Item")}
    lake.run(site.url(), "--crawl")
    assert lake.titles() == ["Item"]


def test_redelivery_and_reprocessing_change_no_row_and_reach_no_site(lake, site):
    moved = "<h2>Moved</h2><script>location = '/p/2'</script>"
    run(lake, site, {"/p/1": shell("Item 1"), "/p/2": static("Item 2"), "/p/3": moved})
    tables = "SELECT page_url, status, rendered, title FROM pages LEFT JOIN item USING (page_url) ORDER BY 1"
    before = lake.rows(tables)
    site.visits.clear()
    ports = local_ports(lake.path)
    bundles = [stored.key for stored in ports.objects.list("raw/")]
    for key in reversed(bundles):
        ExtractStage(ports).handle(json.dumps({"bundle": key}))
    assert len(bundles) > 1
    assert lake.rows(tables) == before
    assert lake.cli("reprocess").code == 0
    assert lake.rows(tables) == before
    assert site.visits == []


def test_without_a_browser_the_page_says_so(lake, site, monkeypatch):
    monkeypatch.setenv(SETTING, "/nowhere")
    assert run(lake, site, {"/app": shell("Item 1"), "/static": static("Item 2")}) == set()
    assert lake.titles() == ["Item 2"]
    status, reason = lake.outcomes(site.origin)["/app"]
    assert status == "failed"
    assert "no browser" in reason


@pytest.mark.parametrize("mapped", [True, False])
def test_a_placeholder_that_cannot_be_rendered_does_not_replace_earlier_rows(
    tmp_path, site, monkeypatch, mapped
):
    monkeypatch.setenv(SETTING, "/nowhere")
    lake = Lake(tmp_path).map_titles() if mapped else Lake(tmp_path)
    run(lake, site, {"/p": static("Item") + PROSE})
    run(lake, site, {"/p": f"<h1>Loading…</h1>{COUNTER}"})
    assert lake.outcomes(site.origin)["/p"][0] == "failed"
    assert "Item" in lake.column("SELECT title FROM item" if mapped else "SELECT markdown FROM documents")[0]


def test_a_captcha_that_a_script_shows_fails_and_an_error_that_it_shows_is_remarked_on(lake, site):
    site.pages["/api"] = Reply("", 500)
    sorry = "<h1 id=h></h1><script>fetch('/api').then(() => h.textContent = 'Sorry')</script>"
    run(lake, site, {"/captcha": shell("Are you a robot?"), "/sorry": sorry})
    outcomes = lake.outcomes(site.origin)
    assert outcomes["/captcha"][0] == "failed" and "captcha" in outcomes["/captcha"][1]
    assert outcomes["/sorry"] == (
        "ok",
        f"some of the page's data did not come: {site.url('/api')} answered 500",
    )


def test_the_manuals_example_reads_a_whole_list(tmp_path, site):
    lake = Lake(tmp_path).write("maps/127.0.0.1.yaml", code_blocks("docs/rendering.md", "yaml")[0])
    site.pages["/"] = """<button id=accept-cookies onclick="more.hidden = false; add()">Accept</button>
        <ul id=list></ul><button id=more class=load-more hidden onclick="setTimeout(add, 50)">More</button>
        <script>let n = 0; const add = () => n < 3 &&
        (list.innerHTML += `<li class=product>${++n}`)</script>"""
    lake.run(site.url())
    assert json.loads(lake.column("SELECT record FROM records")[0]) == {"names": ["1", "2", "3"]}
