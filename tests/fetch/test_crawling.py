import gzip
import random
import re
import time

import pytest

from pagelake.fetch.sitemaps import read_sitemap
from pagelake.frontier.jobs import load_job
from tests.support.lake import page
from tests.support.site import Reply, Site


def fetched(captures):
    return sorted(path for path, capture in captures.items() if capture.outcome == "fetched")


def crawl_settings(text):
    return {"maps/127.0.0.1.yaml": f"crawl: {text}"}


@pytest.mark.parametrize("seed", range(3))
def test_depth_reaches_exactly_the_pages_that_near_and_asks_for_each_once(fetching, seed):
    rng = random.Random(seed)
    graph = {f"/{n}": [f"/{rng.randrange(150)}" for _ in range(3)] for n in range(150)}
    near = {"/0"}
    for _ in range(4):
        near |= {link for path in near for link in graph[path]}

    def answer(request):
        time.sleep(rng.random() / 100)
        return page("A", *graph[request.path])

    with Site({"/robots.txt": "", "*": answer}) as site:
        captures = fetching.run([site.url("/0")], site.origin, depth=4, concurrency=8)
    assert fetched(captures) == sorted(site.paths) == sorted(near)


def test_a_shorter_way_found_late_still_opens_the_pages_below(fetching):
    late = [Reply("", 500), page("Late", "/c")]
    pages = {"/": page("Home", "/late", "/a"), "/late": lambda _: late.pop(0), "/a": page("A", "/b")}
    with Site({**pages, "/b": page("B", "/c"), "/c": page("C", "/d"), "/d": page("D", "/e")}) as site:
        assert fetched(fetching.run([site.url()], site.origin, depth=3)) == [
            "/",
            "/a",
            "/b",
            "/c",
            "/d",
            "/late",
        ]


def test_a_crawl_keeps_to_its_directory_and_spells_each_url_once(fetching):
    same = ["a", "./a#top", "a?utm_source=x", "/docs/x/../a", " a\n", "%61"]
    with Site({"*": page("Outside")}, "127.0.0.2") as other, Site({"*": page("Leaf")}) as site:
        site.pages["/docs/"] = page(
            "Docs", *same, "/blog/", "/docs-old/", other.url("/docs/"), "mailto:a@b.c", "http://["
        )
        assert fetched(fetching.run([site.url("/docs/")], site.origin, crawl=True)) == ["/docs/", "/docs/a"]
        assert (site.paths, other.visits) == (["/docs/", "/docs/a"], [])
        assert other.url("/docs/") in fetching.run([site.url("/docs/")], crawl=True, allow_external=True)


def test_a_start_url_carries_its_crawl_through_a_redirect_but_a_link_does_not(fetching):
    with (
        Site({"*": page("Leaf")}, "127.0.0.2") as new,
        Site({"*": Reply("", 301, {"Location": new.url("/docs")})}) as old,
    ):
        old.pages["/robots.txt"] = ""
        new.pages["/docs"] = Reply("", 301, {"Location": "/docs/"})
        new.pages["/docs/"] = page("Docs", "a", "out", "/blog")
        new.pages["/docs/out"] = Reply("", 302, {"Location": "/shop"})
        captures = fetching.run([old.url("/docs")], new.origin, crawl=True)
    assert fetched(captures) == ["/docs/", "/docs/a"]
    assert "outside the crawl's scope" in captures["/docs/out"].reason
    assert "/shop" not in new.paths


def test_selectors_and_patterns_choose_links_and_pagination_costs_no_depth(fetching):
    def listing(number):
        more = f'<a rel="next nofollow" href="/list?page={number + 1}">Next</a>' * (number < 4)
        items = "".join(f'<li><a href="/{kind}/{number}">x</a>' for kind in ("p", "p/old", "ad"))
        return f'<a href="/p/menu">Menu</a><ul class="items">{items}</ul>{more}'

    fetching.configure(
        crawl_settings("{depth: 1, follow: .items, next: 'a[rel~=next]', include: /p/*, exclude: /p/old/*}")
    )
    with Site(
        {f"/list?page={n}": listing(n) for n in range(1, 5)} | {"*": page("Item", "/p/deeper")}
    ) as site:
        captures = fetching.run([site.url("/list?page=1")], site.origin)
    assert fetched(captures) == [f"/list?page={n}" for n in range(1, 5)] + [f"/p/{n}" for n in range(1, 5)]


def test_nofollow_is_honoured_in_all_its_forms(fetching):
    pages = {
        "/": page("Home", "/meta", "/header", "/others") + '<a rel="external NoFollow" href="/no1">x</a>',
        "/meta": '<meta name="ROBOTS" content="noindex,nofollow">' + page("Meta", "/no2"),
        "/header": Reply(page("Header", "/no3"), headers={"X-Robots-Tag": "none"}),
        "/others": Reply(
            '<meta name="robots" content="max-image-preview: none"><base href="/x/">' + page("Others", "yes"),
            headers={"X-Robots-Tag": "otherbot: nofollow"},
        ),
    }
    with Site({**pages, "*": page("Leaf")}) as site:
        assert fetched(fetching.run([site.url()], site.origin, crawl=True)) == sorted([*pages, "/x/yes"])


def numbered(request):
    number = int(request.path[1:] or 0)
    return page(number, *(f"/{number * 5 + step}" for step in range(1, 6)))


def test_max_pages_is_met_exactly_and_named_urls_past_it_get_a_row(fetching):
    with Site({"/robots.txt": "", "*": numbered}) as site:
        assert (
            len(fetching.run([site.url()], crawl=True, max_pages=23, concurrency=8)) == len(site.paths) == 23
        )
        captures = fetching.run([site.url(f"/{n}") for n in range(3)], site.origin, max_pages=2)
    assert (fetched(captures), captures["/2"].reason) == (
        ["/0", "/1"],
        "stopped at the job's limit of 2 pages",
    )


def test_a_crawl_with_no_limit_stops_at_the_default_and_says_so(fetching, monkeypatch):
    monkeypatch.setattr("pagelake.frontier.policy.DEFAULT_MAX_PAGES", 12)
    with Site({"/robots.txt": "", "*": numbered}) as site:
        assert len(fetching.run([site.url()], crawl=True)) == 1 + 12
    assert "default limit of 12 pages" in load_job(fetching.ports.state, fetching.job_id).notes[0]


def calendar(request):
    year, month = map(int, re.findall(r"\d+", request.path))
    neighbours = [divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1)]
    return page(f"No events in {year}-{month}", *(f"/cal/{y}/{m + 1}" for y, m in neighbours))


def token():
    return "x1" + "".join(random.choices("abcxyz0123456789", k=20))


def counting(title, link, extra="", last=10**10):
    def answer(request):
        number = int(re.findall(r"\d+", request.path)[-1])
        return page(title.format(number), link.format(min(number + 1, last))) + extra.format(number)

    return answer


@pytest.mark.parametrize(
    ("start", "answer", "most"),
    [
        ("/cal/2020/1", calendar, 100),
        ("/a/", lambda _: page("Deeper", "more/"), 10),
        ("/?a=1", lambda request: page("Longer", f"{request.path}&sort=up"), 10),
        ("/?page=1", lambda request: page("No results", f"/?page={int(request.path[7:]) + 1}"), 25),
        ("/?s=00000000", lambda _: page("Session", f"/?s={random.getrandbits(64):016x}"), 25),
        ("/", lambda _: page("Session", f"/?sid={token()}", f"/?from={token()}"), 100),
        ("/p/x", lambda _: page("Maze", f"/p/{token()}", f"/p/{token()}"), 150),
        ("/f/", lambda _: page("Folder", "a/", "b/"), 100),
        ("/?page=1", counting("Page {}: no results", "/?page={}"), 25),
        ("/view/1", counting("Calendar, week {}", "/view/{}"), 50),
        ("/cal/1", counting("Day {}", "/cal/{}"), 50),
        ("/?t=1700000000", counting("Events at {}", "/?t={}"), 50),
    ],
)
def test_endless_traps_end_with_a_reason(fetching, start, answer, most):
    with Site({"/robots.txt": "", "*": answer}) as site:
        captures = fetching.run([site.url(start)], depth=1000, max_pages=400)
    assert len(captures) < most
    assert any("crawler trap" in (capture.reason or "") for capture in captures.values())


def test_a_long_chain_of_real_pages_is_no_trap(fetching):
    chain = {f"/item/{n}": page(f"Item {n}", f"/item/{min(n + 1, 119)}") for n in range(120)}
    with Site(chain) as site:
        assert fetched(fetching.run([site.url("/item/0")], site.origin, crawl=True)) == sorted(chain)


@pytest.mark.parametrize(
    ("link", "title", "extra"),
    [
        ("/gallery/{}", "Photo", "<img src='/photos/{}.jpg'>"),
        ("/list/?page={}", "List", "<a href='item-{}.pdf'>Download</a>"),
        ("/?page={}", "List", "<div id=root></div><script src=/app.js></script>"),
        ("/rates?day={}", "One euro buys 1.{} dollars", ""),
        ("/archive?month={}", "Post {}", "<a href='/post-{}'>Read</a>"),
    ],
)
def test_pages_that_differ_in_more_than_dates_or_are_yet_to_be_rendered_are_no_trap(
    fetching, link, title, extra
):
    with Site({"/robots.txt": "", "*": counting(title, link, extra, last=50)}) as site:
        captures = fetching.run(
            [site.url(link.format(1))], site.origin, depth=1000, exclude=["*.pdf", "/post-*"]
        )
    assert fetched(captures) == sorted(link.format(n) for n in range(1, 51))


def urlset(*urls, root="urlset"):
    listed = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return f'<?xml version="1.0"?><{root} xmlns="x">{listed}</{root}>'


def test_sitemaps_are_found_through_robots_and_read_in_every_form(fetching):
    with Site({"*": page("Page", "/linked")}) as site:
        site.pages |= {
            "/robots.txt": f"Sitemap: {site.url('/index.xml')}",
            "/index.xml": urlset(
                *map(site.url, ["/a.xml.gz", "/b.txt", "/index.xml", "/html"]), root="sitemapindex"
            ),
            "/a.xml.gz": Reply(
                gzip.compress(urlset(site.url("/a?x=1&amp;y=2"), "https://elsewhere.test/").encode()),
                content_type="application/gzip",
            ),
            "/b.txt": Reply(f"\ufeff{site.url('/b')}\r\n", content_type="text/plain"),
        }
        captures = fetching.run([site.url()], site.origin, sitemap=True)
    assert fetched(captures) == ["/", "/a?x=1&y=2", "/b"]
    assert (captures["/html"].outcome, captures["/html"].reason) == ("failed", "not a sitemap")


@pytest.mark.parametrize(
    ("start", "options", "pages"),
    [
        ("/", {"sitemap": True, "depth": 1}, ["/", "/a"]),
        ("/sitemap.xml", {"sitemap": True}, ["/a"]),
        ("/sitemap-shop.xml", {"crawl": True}, ["/a"]),
    ],
)
def test_a_sitemap_is_read_though_it_is_also_linked_to_or_given_as_the_start(fetching, start, options, pages):
    with Site({"/": page("Home", "/sitemap.xml", "/sitemap-shop.xml"), "/a": page("A")}) as site:
        site.pages["/sitemap.xml"] = Reply(
            urlset("/sitemap-shop.xml", root="sitemapindex"), content_type="text/xml"
        )
        site.pages["/sitemap-shop.xml"] = Reply(urlset("/a"), content_type="text/xml")
        assert fetched(fetching.run([site.url(start)], site.origin, **options)) == pages


def test_sitemap_text_is_read_as_sites_write_it():
    xml = "<urlset><!-- <loc>/old</loc> --><loc>\n<![CDATA[/a?b&c]]></loc>"
    xml += "<image:loc>/i</image:loc><loc>/d?e&copy=&#49;</loc>"
    assert read_sitemap(xml.encode("utf-16")).urls == ["/a?b&c", "/d?e&copy=1"]
    with pytest.raises(ValueError, match="too large"):
        read_sitemap(gzip.compress(b" " * 60_000_000, 1))
