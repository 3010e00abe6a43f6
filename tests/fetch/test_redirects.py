import pytest

from tests.support.lake import page
from tests.support.site import Reply, Site


def redirect(target, status, **headers):
    return Reply("", status, {"Location": target, **headers})


def test_a_permanent_redirect_queues_its_target_once(fetching):
    with Site(
        {"/a": redirect("/new", 301), "/b": redirect("/new?utm_source=b", 308), "/new": page("New")}
    ) as site:
        captures = fetching.run([site.url("/a"), site.url("/b")], site.origin, context={"shop": "x"})
    assert sorted(site.paths) == ["/a", "/b", "/new"]
    assert (captures["/a"].outcome, captures["/a"].gone, captures["/a"].final_url) == (
        "skipped",
        True,
        site.url("/new"),
    )
    assert (captures["/new"].outcome, captures["/new"].context) == ("fetched", {"shop": "x"})


def test_a_temporary_redirect_is_followed_in_place_with_its_cookie(fetching):
    def guarded(request):
        return page("In") if request.headers["Cookie"] == "ok=1" else redirect("/consent", 302)

    with Site(
        {
            "/a": guarded,
            "/consent": redirect("/a", 302, **{"Set-Cookie": "ok=1"}),
            "/b": redirect("/c", 307),
            "/c": page("C"),
        }
    ) as site:
        captures = fetching.run([site.url("/a"), site.url("/b")], site.origin)
    assert {path: (c.outcome, c.final_url) for path, c in captures.items()} == {
        "/a": ("fetched", site.url("/a")),
        "/b": ("fetched", site.url("/c")),
    }


def test_a_temporary_redirect_to_another_host_is_queued_there_and_clears_nothing(fetching):
    with (
        Site({"/robots.txt": "User-agent: *\nDisallow: /"}, "127.0.0.2") as other,
        Site({"/": redirect(other.url("/x"), 302)}) as site,
    ):
        captures = fetching.run([site.url()])
    assert (captures[site.url()].outcome, captures[site.url()].gone) == ("skipped", False)
    assert captures[other.url("/x")].reason == "disallowed by robots.txt"
    assert other.paths == []


def test_robots_rules_apply_to_each_hop(fetching):
    with Site({"/robots.txt": "User-agent: *\nDisallow: /private", "/": redirect("/private", 302)}) as site:
        (capture,) = fetching.run([site.url()]).values()
    assert site.paths == ["/"]
    assert capture.outcome == "skipped" and "robots.txt" in capture.reason


def test_permanent_redirects_in_a_ring_end_as_a_failure(fetching):
    with Site({"/a": redirect("/b", 301), "/b": redirect("/a", 301)}) as site:
        captures = fetching.run([site.url("/a")], site.origin)
    assert (captures["/b"].outcome, captures["/b"].reason) == ("failed", "redirect loop")


@pytest.mark.parametrize(
    ("ring", "listed"), [("ab", "ab"), ("abc", "cba"), ("abc", "ab"), ("abcdefghijklm",) * 2]
)
def test_a_ring_fails_although_the_job_has_its_urls_already(fetching, ring, listed):
    pages = {f"/{name}": redirect(f"/{ring[at - len(ring) + 1]}", 301) for at, name in enumerate(ring)}
    with Site(pages) as site:
        captures = fetching.run([site.url(f"/{name}") for name in listed], site.origin)
    (reason,) = [each.reason for each in captures.values() if each.outcome == "failed"]
    assert reason == ("redirect loop" if len(ring) < 10 else "too many redirects: more than 10")
    assert sorted(site.paths) == sorted(pages)


def test_a_redirect_that_the_site_has_since_turned_round_is_no_ring(fetching):
    with Site() as site:
        for old, new in ("ab", "ba"):
            site.pages = {f"/{old}": redirect(f"/{new}", 301), f"/{new}": page("Here")}
            captures = fetching.run([site.url("/a"), site.url("/b")], site.origin)
            assert (captures[f"/{old}"].outcome, captures[f"/{new}"].outcome) == ("skipped", "fetched")


def test_a_redirect_that_only_adds_a_tracking_parameter_still_gives_the_page(fetching):
    with Site({"/a": redirect("/a?utm_source=x", 301), "/a?utm_source=x": page("A")}) as site:
        (capture,) = fetching.run([site.url("/a")]).values()
    assert (capture.outcome, capture.gone) == ("fetched", False)
