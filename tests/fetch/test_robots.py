from itertools import pairwise

import pytest

from pagelake.config.settings import USER_AGENT
from pagelake.fetch.robots import Rules
from tests.support.lake import page
from tests.support.site import Reply, Site


@pytest.mark.parametrize(
    ("text", "path", "allowed"),
    [
        ("User-agent: *\nDisallow: /a\nAllow: /a/b", "/a/b/c", True),
        ("User-agent: *\nAllow: /a\nDisallow: /a/b", "/a/b/c", False),
        ("User-agent: *\nDisallow: /*.pdf$", "/x/y.pdf", False),
        ("User-agent: *\nDisallow: /*?sort=", "/x?sort=1", False),
        ("User-agent: *\nDisallow: /é", "/%C3%A9", False),
        ("User-agent: *\nDisallow:", "/a", True),
        ("User-agent: *\nDisallow: /\n\nUser-agent: PageLake\nAllow: /", "/a", True),
        ("user-agent : pagelake\rDISALLOW : /a # no", "/a", False),
        ("User-agent: extraction\nDisallow: /", "/a", True),
        ("User-agent: page\nDisallow: /", "/a", True),
        ("User-agent: lake\nAllow: /\nUser-agent: *\nDisallow: /", "/a", False),
    ],
)
def test_rules_follow_the_standard(text, path, allowed):
    assert Rules(text, USER_AGENT).allow(f"https://a.example{path}") is allowed


@pytest.mark.parametrize(
    ("status", "outcome"), [(404, "fetched"), (403, "fetched"), (500, "failed"), (429, "failed")]
)
def test_an_unavailable_file_allows_and_an_unreachable_one_forbids(fetching, status, outcome):
    fetching.configure({"pagelake.yaml": "fetch: {retries: 0}"})
    with Site({"/robots.txt": Reply("User-agent: *\nDisallow: /", status), "*": page("A")}) as site:
        captures = fetching.run([site.url("/a"), site.url("/b")])
    assert [capture.outcome for capture in captures.values()] == [outcome] * 2
    assert len(site.visits) == (3 if outcome == "fetched" else 1)


def test_a_503_defers_the_host_until_the_file_can_be_read(fetching):
    answers = [Reply("", 503), "User-agent: *\nDisallow: /b"]
    with Site({"/robots.txt": lambda _: answers.pop(0), "*": page("A")}) as site:
        fetching.run([site.url("/a"), site.url("/b")], concurrency=4)
    assert [visit.path for visit in site.visits] == ["/robots.txt", "/robots.txt", "/a"]


def test_the_file_is_found_through_redirects_and_read_to_500_kib(fetching):
    rules = "\ufeffUser-agent: *\n" + "# padding\n" * 50_000 + "Disallow: /b\n" + "# more\n" * 50_000
    with Site({"/robots.txt": Reply("", 301, {"Location": "/r"}), "/r": rules, "*": page("A")}) as site:
        fetching.run([site.url("/a"), site.url("/b")])
    assert site.paths == ["/r", "/a"]


def test_crawl_delay_outranks_the_rate(fetching):
    with Site({"/robots.txt": "User-agent: *\nCrawl-delay: 0.3", "*": page("A")}) as site:
        fetching.run([site.url(f"/{n}") for n in range(3)], concurrency=3)
    assert min(b.started - a.started for a, b in pairwise(site.visits)) > 0.2
    assert site.visits[0].headers["user-agent"] == USER_AGENT
