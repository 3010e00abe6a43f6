import pytest

from pagelake import html
from pagelake.extraction.asking.questions import Reply
from pagelake.frontier.jobs import new_job
from pagelake.model.usage import count_call
from pagelake.operations.report.plots import percent
from tests.support.browser import Renderer
from tests.support.lake import Lake
from tests.support.site import Site
from tests.support.tables import PRODUCT, StoredLake, page, shop_files

ATTACK = "\"'></td></title></svg><script>document.body.remove()</script><img src=/pixel>"
SCHEMA = {**PRODUCT, "properties": {**PRODUCT["properties"], "brand": {"type": "string"}}}


def product(sku, price=1, brand="Acme"):
    sku = sku.replace("<", "&lt;")
    return f"<li><b class=sku>{sku}</b><b class=price>{price}</b><b class=brand>{brand}</b></li>"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The third of four days, on which one of two shops loses its brands."""
    lake = Lake(tmp_path_factory.mktemp("report"))
    stored = StoredLake(lake.path, shop_files(schema=SCHEMA, fields=("sku", "price", "brand")))
    for day in (1, 2, 3, 4):
        brands = {"shop": "Acme" * (day < 3), "other": "Acme"}
        stored.land(
            *(
                page(f"https://{host}.example/{n}", f"day-{day}", day, product(ATTACK, brand=brand))
                for host, brand in brands.items()
                for n in range(10)
            )
        )
    bad_line = page("x", "day-3", 3, status=500)
    bad_line.url, bad_line.reason, bad_line.http_status = "javascript:alert(1)", ATTACK, None
    rejected = (page(f"{n}?{ATTACK}", "day-3", 3, product(ATTACK, f"ask {n}x")) for n in "ab")
    stored.land(bad_line, *rejected)
    new_job(stored.ports, "fetch", ATTACK, job_id="day-3")
    for model in ("claude-haiku-4-5-20251001", "our-own"):
        reply = Reply("", None, model)._replace(input_tokens=2_000_000, output_tokens=100_000)
        count_call(stored.ports, "day-3", "shop.example", "extract", reply)
    assert lake.cli("report", "-o", lake.folder / "report.html").code == 0
    text = (lake.folder / "report.html").read_text()
    # Health is judged the same when there are too many hosts to list in its queries.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pagelake.operations.health_queries.MOST_LISTED_HOSTS", 0)
        assert lake.cli("report").out == text
    return text


def texts(document, selector):
    return [html.text_of(node) for node in html.Selector(selector).all(document)]


def test_in_a_browser_scraped_text_stays_text_and_nothing_is_loaded(report):
    # Without the policy, which is only a second line of defence.
    with Site({"/": report.replace("Content-Security-Policy", "none")}) as site, Renderer() as browser:
        document = html.parse(browser.fetch(site.url("/")).body)
        assert set(site.paths) - {"/favicon.ico"} == {"/"}
    assert not texts(document, "script, img, link, iframe")
    for place in ("h1", "#reasons", "#rejects dd", "#samples"):
        assert any(ATTACK in text for text in texts(document, place)), place
    assert "javascript:alert(1)" in texts(document, "#reasons span")
    assert all(link.attr("href").startswith("https://") for link in html.Selector("a").all(document))


def test_fill_rates_are_plotted_up_to_this_job_with_a_fallen_host_on_its_own(report):
    document = html.parse_text(report)
    plots = [each.attr("aria-label") for each in html.Selector("figure.fallen svg").all(document)]
    assert [plot.partition(": ")[2] for plot in plots] == ["100%, 100%, 50%", "100%, 100%, 0%"]
    assert texts(document, "#fill h3") == ["product", "product on shop.example"]


def test_outcomes_rejects_and_costs(report):
    document = html.parse_text(report)
    assert texts(document, "#hosts tbody tr:first-child td.n") == ["10", "2", "0", "0", "10"]
    assert texts(document, "#rejects td.n") == ["2"] and "ask ax" in texts(document, "#rejects li")[0]
    costs = texts(document, "#cost tr")
    assert "claude-haiku-4-5-20251001, tokens in 2,000,000 $2.00" in costs
    assert costs[-2:] == ["our-own, tokens out 100,000 price unknown", "Total price unknown"]


def test_a_rate_is_never_rounded_to_none_or_all():
    assert list(map(percent, (0, 0.001, 0.5, 0.999, 1))) == ["0%", "<1%", "50%", ">99%", "100%"]
