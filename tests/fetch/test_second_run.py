import shutil

from tests.support.lake import page
from tests.support.site import Reply, Site


def tagged(body, tag="v1"):
    def answer(request):
        return (
            Reply("", 304) if request.headers["If-None-Match"] == tag else Reply(body, headers={"ETag": tag})
        )

    return answer


def test_a_304_yields_the_runs_rows_and_links_from_the_stored_copy(lake):
    with Site({"/": tagged(page("Home", "/a")), "/a": tagged(page("A"))}) as site:
        lake.map_titles().run(site.url(), "--crawl")
        site.pages["/a"] = tagged(page("A changed"), "v2")
        assert lake.run(site.url(), "--crawl").code == 0
    asked = [visit.headers.get("if-none-match") for visit in site.visits if visit.path != "/robots.txt"]
    assert asked == [None, None, "v1", "v1"]
    assert lake.column("SELECT title FROM item_history ORDER BY fetched_at") == [
        "Home",
        "A",
        "Home",
        "A changed",
    ]


def test_a_304_whose_copy_is_gone_is_fetched_again(fetching, tmp_path):
    with Site({"/": tagged(page("Home"))}) as site:
        fetching.run([site.url()])
        shutil.rmtree(tmp_path / "raw")
        (capture,) = fetching.run([site.url()]).values()
    assert (capture.outcome, capture.body, len(site.paths)) == ("fetched", page("Home").encode(), 3)


def test_other_headers_make_the_stored_copy_irrelevant(fetching):
    with Site({"/": tagged(page("Home"))}) as site:
        fetching.run([site.url()])
        fetching.configure({"maps/127.0.0.1.yaml": "fetch: {headers: {Accept-Language: de}}"})
        fetching.run([site.url()])
    assert "if-none-match" not in site.visits[-1].headers


def test_a_repeated_crawl_rechecks_pages_that_are_no_longer_linked(lake):
    pages = {"/": page("Home", "/deleted", "/unlinked", "/down"), "/other": page("Other")}
    with Site(pages | {path: page(path) for path in ("/deleted", "/unlinked", "/down")}) as site:
        lake.map_titles().run(site.url(), "--depth", 1)
        site.pages |= {"/": page("Home"), "/deleted": Reply("", 404), "/down": Reply("", 403)}
        lake.run(site.url(), "--depth", 1)
        assert lake.titles() == ["/down", "/unlinked", "Home"]
        site.visits.clear()
        lake.run(site.url("/other"), "--depth", 1)
    assert site.paths == ["/other"]
