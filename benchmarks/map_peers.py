"""Each contender as the script that its user would write in place of `parse --pages`.

    python map_peers.py NAME LIST.jsonl SPEC.json SECONDS

It prints a JSON line for each record, and writes the CPU time of its extraction calls alone to the file
SECONDS. Run in a peer's environment, it imports nothing of the project.
"""

import importlib.util
import json
import sys
import time
from pathlib import Path
from urllib.parse import urljoin


def pagelake(data):
    from pagelake import compile_map

    scraper = compile_map(data)
    return lambda url, body: [row.record for row in scraper.extract(body, url).rows]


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


def main(name, pages, spec, seconds_file):
    build = {"pagelake": pagelake, "crawl4ai": crawl4ai, "parsel": parsel, "frostwork": frostwork}[name]
    extract, seconds = build(json.loads(Path(spec).read_bytes())), 0.0
    for page in map(json.loads, Path(pages).read_bytes().splitlines()):
        body = Path(page["file"]).read_bytes()
        started = time.process_time()
        records = extract(page["url"], body)
        seconds += time.process_time() - started
        lines = (json.dumps({"id": page["id"], "url": page["url"], "record": each}) for each in records)
        sys.stdout.write("".join(f"{line}\n" for line in lines))
    Path(seconds_file).write_text(str(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
