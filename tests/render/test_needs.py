import pytest

from pagelake import html
from pagelake.extraction.outcome import Extraction, Row
from pagelake.extraction.page import Page
from pagelake.render.needs import wants_browser
from pagelake.render.sections import MAX_SECTIONS, Sighting, learn, section_of
from pagelake.render.shell import is_shell

SCRIPT = "<script src=/app.js></script>"
MENU = "<nav>" + "<a href=/c>A category of things</a>" * 50 + "</nav>"
PROSE = "<p>" + "A sentence that the server wrote. " * 10 + "</p>"
QUOTES = "['A quotation of some length, kept in a script', 'And another, also of some length']"

SHELLS = [
    SCRIPT,
    f"<div id=root></div>{SCRIPT}",
    f"<noscript>{PROSE}</noscript><div id=__next></div>{SCRIPT}",
    f"{MENU}<main></main><footer>{PROSE}</footer>{SCRIPT}",
    "<app-root>Loading…</app-root><script type=module src=/main.js></script>",
    f"<h1>Shop</h1><p>Loading products...</p>{SCRIPT}",
    f"<h1>Shop</h1><ul class=products></ul>{SCRIPT}",
    f"<p>Please enable JavaScript to continue.</p>{SCRIPT}",
    f"<div id=app><h1>{{{{ product.title }}}}</h1></div>{SCRIPT}",
    f"<p>Welcome</p><div id=app><div class=spinner></div></div>{SCRIPT}",
    "<p>Today's offers</p><div id=offers></div><script>document.querySelector('#offers').append(x)</script>",
    f"<h1>Quotes</h1><a href=/in>Login</a><script>for (q of {QUOTES}) document.write('<p>' + q)</script>",
    "<p>Redirecting</p><script>location.href = '/new'</script>",
    f"<h1>Shop</h1><p>Welcome</p><div id=app>Loading data, please wait</div>{SCRIPT}",
    f"<div id=app>...</div>{SCRIPT}",
    f"<div id=root>Starting up…</div>{SCRIPT}",
    f"<div id=app><img src=/Spinner.gif></div>{SCRIPT}",
    f"<p>This site needs JavaScript to work.</p>{SCRIPT}",
    "<h1>Shop</h1><script>document.body.append(offers)</script>",
]
STATIC = [
    f"<main><h1>Loading dock</h1></main>{SCRIPT}",
    "<h1>Item</h1><script>document.body.appendChild(document.createElement('script'))</script>",
    "",
    "<div id=root></div>",
    '<div id=root></div><script type="application/ld+json">{}</script>',
    f"<h1>Item</h1>{SCRIPT}",
    f"<h1>Item</h1><span>$5</span><div class=clear></div>{SCRIPT}",
    f"<div id=root><h1>Item</h1><p>In stock</p></div>{SCRIPT}",
    f"<div id=app><img src=/photo.jpg></div>{SCRIPT}",
    f"<h1>Loading dock</h1><p>Loading dock for sale.</p>{SCRIPT}",
    f"<h1>Item</h1><p>In stock</p><p hidden>Loading…</p>{SCRIPT}",
    "<h1>Item</h1><p>In stock</p><footer><script>document.write(new Date().getFullYear())</script></footer>",
    f"<header><h1>Item</h1><p>In stock</p></header>{SCRIPT}",
    f"{PROSE}<div id=app></div>{SCRIPT}",
]


@pytest.mark.parametrize("source", SHELLS + STATIC)
def test_a_shell_is_told_from_a_short_page(source):
    assert is_shell(html.parse(source.encode(), "text/html; charset=utf-8")) == (source in SHELLS)


def mapped(**record):
    return Extraction(rows=[Row(record, "item", "data_map")])


LACKING = Extraction("rejected", lacks_fields=True)


@pytest.mark.parametrize(
    ("source", "extraction", "wanted"),
    [
        (PROSE + SCRIPT, LACKING, True),
        (PROSE, LACKING, False),
        (PROSE + '<script type="application/ld+json">{}</script>', LACKING, False),
        (PROSE + "<body onload=fill()>", LACKING, True),
        (PROSE + SCRIPT, mapped(title="Item", note=None), False),
        (PROSE + SCRIPT, mapped(title="Loading…"), True),
        (PROSE + SCRIPT, Extraction(rows=[Row({"markdown": "{{ name }}"}, "chunks", "chunks")]), False),
        (f"<h1>Item</h1><div id=app></div>{SCRIPT}", mapped(title="Item"), False),
        (f"<h1>Item</h1><div id=app></div>{SCRIPT}", mapped(title="Item", price=None), True),
        (f"<title>Item</title><div id=app></div>{SCRIPT}", mapped(title="Item"), True),
        (SCRIPT, Extraction("skipped"), True),
        (f"{PROSE}<b id=price>—</b><script>fill('#price')</script>", mapped(price="—"), True),
        (
            f"{PROSE}<b class='big name'>Loading item</b><script>$('.name')</script>",
            mapped(a="Loading item"),
            True,
        ),
        (f"{PROSE}<b id=price>—</b><script>track('#cart')</script>", mapped(price="—"), False),
    ],
)
def test_what_extraction_found_decides_with_the_page(source, extraction, wanted):
    assert (
        wants_browser(Page("http://a.test/", source.encode(), "text/html; charset=utf-8"), extraction)
        == wanted
    )


def test_json_never_wants_a_browser():
    page = Page("http://a.test/", b'{"html": "<script src=/a.js></script>"}', "application/json")
    assert not wants_browser(page, LACKING)


def test_a_hash_route_wants_a_browser_however_full_the_page_looks():
    assert wants_browser(Page("http://a.test/#/b", (PROSE + SCRIPT).encode()), mapped(title="Home"))


@pytest.mark.parametrize(
    ("path", "section"),
    [("/", "/"), ("/about", "/"), ("/p/a?b=/c/d", "/p/"), ("/p/a/", "/p/"), ("/p/sku-12/reviews", "/p/*/")],
)
def test_a_section_is_a_directory(path, section):
    assert section_of(f"http://a.test{path}") == section


def test_what_is_known_of_a_host_stays_small_and_keeps_the_scripted_sections():
    sightings = [Sighting(f"/{n}/", "job", n == 700) for n in range(1000)]
    learned = learn({}, sightings)
    assert len(learned) == MAX_SECTIONS
    assert "/700/" in learned
