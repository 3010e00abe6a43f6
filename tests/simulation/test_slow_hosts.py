"""Hosts that take minutes or hours, in virtual time and with no faults."""

import json

import pytest

from pagelake.catalog.publish import publish
from pagelake.frontier.jobs import has_ended, load_job
from tests.simulation.faults import Faults
from tests.simulation.simulate import open_world
from tests.simulation.web import Host, Page, Web
from tests.support.fetching import stored_captures

HOST = "a.example"
HOME = f"https://{HOST}/"


def run(host, pages, settings, *jobs, between=lambda ports: None):
    """Returns the last job's outcomes, and the paths that were asked for."""

    def story():
        publish(ports, {"pagelake.yaml": json.dumps({"pipelines": [], **settings}).encode()})
        for number, urls in enumerate(jobs):
            between(ports)
            world.send("urls", ["\n".join(urls)], message_id=str(number))
            while not (load_job(ports.state, str(number)) and has_ended(ports, str(number))):
                assert world.scheduler.elapsed < 2000, "the job never ended"
                world.scheduler.sleep(10)

    with open_world(Web({HOST: host}, pages), Faults(), "remote") as world:
        ports = world.side.ports
        world.run(story)
        world.web.check_pacing()
        outcomes = [
            capture.reason or capture.outcome for capture in stored_captures(ports, str(len(jobs) - 1))
        ]
    return outcomes, [visit.url.split("/", 3)[3] for visit in world.web.visits[HOST]]


def test_a_redirect_to_an_origin_whose_robots_txt_is_unread_is_followed():
    pages = {f"http://{HOST}/": Page(status=302, location=HOME), HOME: Page("Home")}
    outcomes, paths = run(Host(crawl_delay=10), pages, {}, [f"http://{HOST}/"])
    assert (outcomes, paths) == (["fetched"], ["robots.txt", "", "robots.txt", ""])


def test_a_page_that_is_unchanged_but_no_longer_stored_is_asked_for_again():
    def delete_bundles(ports):
        ports.objects.delete([stored.key for stored in ports.objects.list("raw/")])

    outcomes, paths = run(
        Host(crawl_delay=10), {HOME: Page("Home")}, {}, [HOME], [HOME], between=delete_bundles
    )
    assert (outcomes, paths) == (["fetched"], ["robots.txt", "", "", ""])


@pytest.mark.parametrize("mishaps", [0, 99], ids=["readable", "unreadable"])
def test_robots_txt_that_only_names_sitemaps_costs_the_start_page_nothing(mishaps):
    settings = {"fetch": {"rate": 0.1, "robots": False, "retries": 0}, "crawl": {"sitemap": True}}
    outcomes, paths = run(Host(interval=10, robots_mishaps=mishaps), {HOME: Page("Home")}, settings, [HOME])
    assert (outcomes, paths) == (["fetched", "no sitemap: HTTP 404"], ["", "robots.txt", "sitemap.xml"])


def test_a_page_whose_retry_after_is_too_long_to_wait_for_keeps_its_status(monkeypatch):
    monkeypatch.setattr("tests.simulation.web.RETRY_AFTER", 3600)
    assert run(Host(), {HOME: Page(status=429)}, {}, [HOME])[0] == ["HTTP 429 Too Many Requests"]


def test_requests_that_wait_in_line_do_not_outlast_their_worker():
    pages = {f"{HOME}{number}": Page("A page") for number in range(80)}
    settings = {"fetch": {"concurrency": 100, "retries": 0}}
    outcomes, _ = run(Host(crawl_delay=4, concurrency=100), pages, settings, list(pages))
    assert outcomes == ["fetched"] * 80
