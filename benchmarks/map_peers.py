"""Runs one contender on a job of pages, in its own environment, and prints its records and CPU time.

As a script it imports nothing of the project. A case is {"spec", "pages": [{"url", "file"}]}.
"""

import importlib.util
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urljoin

HERE = Path(__file__).parent


def run_peer(name, cases, rounds=1):
    """For each case: `records` (a list for each page) and `seconds` (the best round)."""
    from benchmarks.peers import QUIET_ENVIRONMENT, peer_python

    if name == "crawl4ai":
        python = peer_python(
            "crawl4ai-strategies",
            "crawl4ai==0.9.6",
            "packaging",
            "tiktoken",
            "--excludes",
            str(HERE / "crawl4ai_unused.txt"),
        )
    else:
        python = peer_python("selectors", "parsel", "frostwork")
    with tempfile.TemporaryDirectory() as home:
        done = subprocess.run(
            [python, "-P", __file__, name],
            input=json.dumps({"cases": cases, "rounds": rounds}).encode(),
            stdout=subprocess.PIPE,
            env=QUIET_ENVIRONMENT | {"CRAWL4_AI_BASE_DIRECTORY": home},
            check=True,
        )
    return json.loads(done.stdout)


def timed(extract, pages, rounds):
    bodies = [(page["url"], Path(page["file"]).read_bytes()) for page in pages]
    times = []
    for _ in range(rounds):
        started = time.process_time()
        records = [extract(url, body) for url, body in bodies]
        times.append(time.process_time() - started)
    return {"records": records, "seconds": min(times)}


def crawl4ai(schema):
    if "crawl4ai" not in sys.modules:
        # The package's __init__ imports the browser; its strategies run unchanged without it.
        sys.modules["crawl4ai"] = importlib.util.module_from_spec(importlib.util.find_spec("crawl4ai"))
    from crawl4ai.extraction_strategy import JsonCssExtractionStrategy, JsonXPathExtractionStrategy

    by_xpath = schema["baseSelector"].startswith(("/", "("))
    strategy = (JsonXPathExtractionStrategy if by_xpath else JsonCssExtractionStrategy)(schema)
    return lambda url, body: strategy.extract(url, body.decode())


def parsel(spec):
    """As a Scrapy spider would: first match, white space collapsed, links joined."""
    from parsel import Selector

    def record(scope, url):
        values = {}
        for name, query in spec["fields"].items():
            found = scope.xpath(query) if spec["kind"] == "xpath" else scope.css(query)
            values[name] = _cleaned(found.get(), query, url)
        return values

    def extract(url, body):
        page = Selector(body=body, encoding="utf-8")
        if "root" not in spec:
            return [record(page, url)]
        roots = page.xpath(spec["root"]) if spec["kind"] == "xpath" else page.css(spec["root"])
        return [record(root, url) for root in roots]

    return extract


def frostwork(spec):
    import frostwork

    page = frostwork.Page()
    if "root" in spec:
        page = page.many("rows", spec["root"], spec["fields"])
    else:
        for name, query in spec["fields"].items():
            page = page.field(name, query)

    def extract(url, body):
        found = page.extract(body).to_dict()
        rows = found["rows"] if "root" in spec else [found]
        return [
            {name: _cleaned(row[name], query, url) for name, query in spec["fields"].items()} for row in rows
        ]

    return extract


def _cleaned(value, query, url):
    value = " ".join(value.split()) if value else None
    return urljoin(url, value) if value and query.rstrip(")").endswith(("href", "src")) else value or None


def main():
    build = {"crawl4ai": crawl4ai, "parsel": parsel, "frostwork": frostwork}[sys.argv[1]]
    job = json.load(sys.stdin)
    json.dump([timed(build(case["spec"]), case["pages"], job["rounds"]) for case in job["cases"]], sys.stdout)


if __name__ == "__main__":
    main()
