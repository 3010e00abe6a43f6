"""Runs the examples of the README and of the pages on jobs, fetching and crawling."""

import math
import re
import shlex

import pytest

from pagelake.demo import shop
from pagelake.frontier.jobs import load_job
from pagelake.intake.stage import take_in
from pagelake.local.laptop import local_ports
from tests.support.docs import ROOT, code_blocks
from tests.support.site import Reply, Site


@pytest.fixture
def site():
    with Site(
        {
            **shop.pages(),
            "/products/": Reply('<h1>Products</h1><a href="1">1</a> <a href="x/reviews/1">r</a>'),
        }
    ) as site:
        yield site


def write_files(lake, page):
    for block in code_blocks(page, "yaml"):
        lake.write(block.split("\n")[0].removeprefix("# ").replace("shop.example", "127.0.0.1"), block)


def run_commands(lake, site, page):
    lake.write("pagelake.yaml", "fetch: {allow_private: true, rate: 0}")
    (block,) = code_blocks(page, "sh")
    results = [
        lake.cli(*shlex.split(line.replace("https://shop.example", site.origin))[1:])
        for line in block.splitlines()
    ]
    assert [result.code for result in results] == [0] * len(results), results
    return results


def test_the_readme(lake, site):
    write_files(lake, "README.md")
    parsed, _, products, others, _ = run_commands(lake, site, "README.md")
    assert "Cast-iron pan" in parsed.out and "Oak desk" in products.out and "robots.txt" in others.out
    for block in code_blocks("README.md", "yaml"):
        name, _, text = block.partition("\n")
        assert (ROOT / "examples/shop" / name.removeprefix("# ")).read_text() == text


def test_running_jobs(lake, site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "products.csv").write_text(
        re.sub("(https://)?shop.example", site.origin, code_blocks("docs/running.md", "csv")[0])
    )
    run_commands(lake, site, "docs/running.md")
    contexts = lake.column("SELECT context FROM pages WHERE job_name = 'weekly' ORDER BY page_url")
    assert contexts == ['{"aisle": "kitchen"}', '{"aisle": "garden"}']
    ports = local_ports(tmp_path / "stack")
    take_in(ports, "message", code_blocks("docs/running.md", "json")[0], math.inf)
    assert load_job(ports.state, "message").options.depth == 1


def test_fetching(lake, site, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "a-token")
    write_files(lake, "docs/fetching.md")
    assert lake.run(site.url()).code == 0
    sent = site.visits[-1].headers
    assert (sent["accept-language"], sent["authorization"], sent["cookie"]) == (
        "de",
        "Bearer a-token",
        "region=eu",
    )


def test_crawling(lake, site):
    run_commands(lake, site, "docs/crawling.md")
    assert "/?page=2" in site.paths and site.paths[-2:] == ["/products/", "/products/1"]
    site.visits.clear()
    write_files(lake, "docs/crawling.md")
    assert lake.run(site.url()).code == 0
    assert sorted(site.paths) == sorted(set(shop.pages()) - {"/robots.txt"})


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    return {
        re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        for title in re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    }


def test_every_link_in_the_manual_leads_somewhere():
    pages, broken = [ROOT / "README.md", *ROOT.glob("docs/*.md")], []
    for page in pages:
        prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
    assert all(f"docs/{page.name}" in pages[0].read_text() for page in pages[1:])
