import json

import pytest

from pagelake.config.config import Config
from pagelake.frontier.entry import Entry, url_key
from pagelake.frontier.frontier import seen_mark
from pagelake.frontier.jobs import new_job
from pagelake.frontier.policy import Policy
from pagelake.frontier.reopen import reopen_failed
from pagelake.frontier.wakeups import urls_partition
from pagelake.local.laptop import local_ports
from pagelake.ports import Item, update
from tests.model import shop as model_shop
from tests.support.claude import KEY, Claude
from tests.support.lake import page
from tests.support.site import Reply

BROKEN = Reply("Oops", 500)


def test_only_failed_urls_are_asked_for_again_and_keep_their_context(shop, site):
    site.pages = {"/a": page("A"), "/b": BROKEN, "/c": page("C")}
    lines = [f"{site.url('/' + name)},team {name}" for name in "abc"]
    (shop.folder / "urls.csv").write_text("\n".join(["url,team", *lines, "http://,nobody"]))
    shop.run("--urls", shop.folder / "urls.csv")
    site.pages["/b"] = page("B")
    site.visits.clear()

    result = shop.cli("retry", "--allow-private")

    assert result.code == 0 and site.paths == ["/b"]
    assert "fetch again: 1." in result.err and "1 bad lines" in result.err
    assert "4 pages (3 ok, 1 failed), 3 rows" in result.err
    [row] = shop.rows(f"SELECT status, context FROM pages WHERE page_url = '{site.url('/b')}'")
    assert (row["status"], json.loads(row["context"])) == ("ok", {"team": "team b"})
    assert shop.column("SELECT title FROM item_history ORDER BY 1") == ["A", "B", "C"]


def test_a_retried_page_carries_its_crawl_on_within_the_depth_limit(shop, site):
    site.pages = {"/": page("Home", "/1"), "/1": BROKEN, "/2": page("Two", "/3", "/"), "/3": page("Three")}
    shop.run(site.url("/"), "--depth", 2)
    site.pages["/1"] = page("One", "/2")
    site.visits.clear()
    assert shop.cli("retry", "--allow-private").code == 0
    assert site.paths == ["/1", "/2"]
    assert shop.column("SELECT depth FROM pages ORDER BY page_url") == [0, 1, 2]


def test_a_404_is_asked_for_again_unless_the_user_says_not_to(shop, site):
    shop.run(site.url("/back"))
    site.pages["/back"] = page("Back")
    assert "nothing to retry" in shop.cli("retry", "--allow-private", "--skip-gone").err
    assert shop.cli("retry", "--allow-private").code == 0
    assert site.paths == ["/back", "/back"] and shop.titles() == ["Back"]


def test_a_host_that_was_given_up_on_gets_a_new_chance_at_once(shop, site):
    site.pages = {"/robots.txt": BROKEN, "/a": page("A")}
    assert shop.run(site.url("/a")).code == 1
    del site.pages["/robots.txt"]
    refused = lambda lease: lease | {"pace": lease["pace"] | {"refusals": 20}}  # noqa: E731
    update(local_ports(shop.path).state, "host#127.0.0.1", "lease", refused)
    assert shop.cli("retry", "--allow-private").code == 0
    assert shop.titles() == ["A"]


def test_private_addresses_stay_refused_without_the_option(shop, site):
    site.pages["/a"] = page("A")
    assert shop.cli("run", site.url("/a")).code == 1
    assert shop.cli("retry").code == 1 and not site.visits
    # From a folder with no configuration, the lake's own still applies.
    shop.config = shop.folder
    (shop.folder / "config").rename(shop.folder / ".config")
    result = shop.cli("retry", "--allow-private")
    assert result.code == 0 and "no configuration" in result.err and shop.titles() == ["A"]


@pytest.mark.parametrize("failed_in_fetch", [True, False])
def test_an_entry_keeps_its_place_and_stays_without_credentials(tmp_path, failed_in_fetch):
    ports, url = local_ports(tmp_path), "http://shop.example/a"
    job = new_job(ports, "fetch")
    place = {"depth": 2, "crawl": "c", "scope": "https://shop.example/", "bare": True, "context": {"k": "v"}}
    item = Item(urls_partition(job.id, "shop.example"), url_key(url), {})
    ports.state.put_many([seen_mark(item, Entry(url, attempts=3, **place), 0, failed_in_fetch)])

    failed = [Entry(url, context={"k": "v"}), Entry("http://shop.example/long-ago")]
    assert reopen_failed(ports, Policy(job, Config()), failed) == {"forgotten": 1}
    assert [Entry.of(each) for each in ports.state.scan_due(item.partition)] == [Entry(url, **place)]


def test_a_job_stopped_by_its_model_budget_says_so_and_goes_on_with_more(lake, site, monkeypatch):
    monkeypatch.setenv("TEST_MODEL_KEY", KEY)
    pages = {number: model_shop.old_page(number) for number in range(3)}
    with Claude(model_shop.reader) as claude:
        model_shop.configure(lake, "llm").write("pagelake.yaml", claude.settings(budget={"calls": 1}))
        assert model_shop.run(lake, site, pages).code == 1
        status = lake.cli("status")
        assert status.code == 1 and ": stopped" in status.out and "raise model.budget.calls" in status.out
        lake.write("pagelake.yaml", claude.settings())
        assert lake.cli("retry").code == 0
    assert (len(lake.titles()), len(claude.requests), len(site.paths)) == (3, 3, 3)


def test_a_ring_of_redirects_that_the_site_has_mended_is_forgotten(shop, site):
    def moved(target):
        return Reply("", 301, {"Location": target})

    site.pages = {"/a": moved("/b"), "/b": moved("/a"), "/c": moved("/b")}
    shop.run(*(site.url(path) for path in site.pages))
    statuses = "SELECT status FROM pages ORDER BY page_url"
    assert shop.column(statuses) == ["skipped", "failed", "failed"]
    site.pages["/b"] = page("B")
    assert shop.cli("retry", "--allow-private").code == 0
    assert shop.column(statuses) == ["skipped", "ok", "skipped"]
