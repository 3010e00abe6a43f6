"""Times maps against parsel, frostwork and crawl4ai, after checking that their records are equal.

    python -m benchmarks.maps CORPUS

CORPUS is a folder of real pages as *.html.gz, at any depth.
"""

import argparse
import gzip
import json
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.map_peers import run_peer, timed
from pagelake.extraction.engine import Engine
from pagelake.extraction.page import Page

URL = "https://shop.example/list/"

# Text nodes and attributes, since the contenders join an element's text in different ways.
PAGE_FIELDS = {
    "title": ("head > title::text", "//head/title/text()"),
    "description": ('meta[name="description"]::attr(content)', '//meta[@name="description"]/@content'),
    "og_title": ('meta[property="og:title"]::attr(content)', '//meta[@property="og:title"]/@content'),
    "og_image": ('meta[property="og:image"]::attr(content)', '//meta[@property="og:image"]/@content'),
    "canonical": ('link[rel="canonical"]::attr(href)', '//link[@rel="canonical"]/@href'),
    "language": ("html::attr(lang)", "/html/@lang"),
    "heading": ("h1::text", "//h1/text()"),
    "date": ("time::attr(datetime)", "//time/@datetime"),
    "link": ("footer a::attr(href)", "//footer//a/@href"),
    "price": ('[itemprop="price"]::attr(content)', '//*[@itemprop="price"]/@content'),
}
ROW_FIELDS = {
    "title": ("h2 a::text", ".//h2/a/text()"),
    "link": ("h2 a::attr(href)", ".//h2/a/@href"),
    "image": ("img::attr(src)", ".//img/@src"),
    "price": (".price::text", './/span[@class="price"]/text()'),
    "rating": (".stars::attr(title)", './/span[@class="stars"]/@title'),
    "stock": ("p.stock::text", './/p[@class="stock"]/text()'),
}
ROOT = ("li.card", '//li[@class="card"]')


def listing(rows):
    cards = "".join(
        f'<li class="card"><div class="photo"><img src="{URL}img/{n}.jpg" alt="Photo"></div>'
        f'<div class="body"><h2><a href="{URL}item/{n}">Tea number {n}</a></h2>'
        f'<span class="price">${n % 90}.50</span> <span class="stars" title="{n % 5} of 5"></span>'
        f'<p class="blurb">Picked in <b>spring</b>, and dried slowly.</p>'
        f'<p class="stock">{n} left</p></div></li>\n'
        for n in range(rows)
    )
    return f"<!doctype html><title>Teas</title><main><ul>{cards}</ul></main>".encode()


def spec(fields, kind, root=None):
    which = kind == "xpath"
    queries = {"kind": kind, "fields": {name: pair[which] for name, pair in fields.items()}}
    return queries | {"root": root[which]} if root else queries


def our_map(queries):
    fields = [{"name": name, queries["kind"]: query} for name, query in queries["fields"].items()]
    if "root" not in queries:
        return {"fields": fields}
    return {"rows": "rows", "fields": [{"name": "rows", "root": queries["root"], "fields": fields}]}


def crawl4ai_schema(queries):
    fields = []
    for name, query in queries["fields"].items():
        selector, _, ending = query.partition("::")
        how = {"type": "text"} if ending == "text" else {"type": "attribute", "attribute": ending[5:-1]}
        fields.append({"name": name, **({} if selector == "html" else {"selector": selector}), **how})
    return {"baseSelector": queries.get("root", "html"), "fields": fields}


def through_api(data, pages, rounds):
    engine = Engine.from_file("map.json", data)
    return timed(
        lambda url, body: [row.record for row in engine.extract(Page(url, body)).rows], pages, rounds
    )


def through_command(data, pages, folder):
    """The CPU time of every process of `parse --pages`, start-up included."""
    (folder / "map.json").write_text(json.dumps(data))
    lines = (json.dumps({"id": number, **page}) for number, page in enumerate(pages))
    (folder / "list.jsonl").write_text("\n".join(lines))
    command = [sys.executable, "-m", "pagelake", "parse", "--pages", "list.jsonl", "-f", "map.json"]
    before = children_seconds()
    done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    seconds = children_seconds() - before
    records = [[] for _ in pages]
    for line in map(json.loads, done.stdout.splitlines()):
        records[line["id"]] += [line["record"]] if "record" in line else []
    return {"records": records, "seconds": seconds}


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def agreeing(pages, *results):
    """The pages on which every contender gives the same records: only those are timed."""
    return [
        page
        for page, *each in zip(pages, *(r["records"] for r in results), strict=True)
        if all(x == each[0] for x in each)
    ]


def compare(title, data, peers, pages, folder, at_least):
    def theirs(pages, rounds):
        return {
            name: run_peer(name, [{"spec": given, "pages": pages}], rounds)[0]
            for name, given in peers.items()
        }

    same = agreeing(pages, through_api(data, pages, 1), *theirs(pages, 1).values())
    if len(same) < len(pages) / 2:
        raise SystemExit(f"{title}: the contenders agree on only {len(same)} of {len(pages)} pages")
    print(f"\n{title} (equal records on {len(same)} of {len(pages)} pages)")
    copies = -(-at_least // len(same))
    api, results = through_api(data, same, 3), theirs(same, 3)
    command = through_command(data, same * copies, folder)
    if command["records"] != api["records"] * copies:
        raise SystemExit(f"{title}: parse --pages and the API differ")
    ours = {"API": api["seconds"], f"parse --pages ({len(same) * copies} pages)": command["seconds"] / copies}
    for name, result in results.items():
        print(f"  {name:36}{result['seconds'] / len(same) * 1000:9.2f} ms a page")
    for name, seconds in ours.items():
        ratios = ", ".join(f"{result['seconds'] / seconds:.1f}x {peer}" for peer, result in results.items())
        print(f"  pagelake {name:27}{seconds / len(same) * 1000:9.2f} ms a page  {ratios}", flush=True)


def saved(folder, name, body):
    (folder / name).write_bytes(body)
    return {"url": URL, "file": str(folder / name)}


def jobs(real, small, large):
    """Each one's title, our map, the peers' specs, its pages, and how many pages the command is given."""
    texts = {name: pair for name, pair in ROW_FIELDS.items() if name not in ("link", "image")}
    wide = {f"{name}_{n}": pair for n in range(10) for name, pair in PAGE_FIELDS.items()}
    # crawl4ai glues words and leaves links relative, so on those fields its records would differ.
    comparable = {name: pair for name, pair in PAGE_FIELDS.items() if name not in ("heading", "link")}
    for title, queries, pages, count in [
        ("Real pages, 10 CSS fields", spec(PAGE_FIELDS, "css"), real, 2000),
        ("Real pages, 10 XPath fields", spec(PAGE_FIELDS, "xpath"), real, 2000),
        ("Real pages, 100 CSS fields", spec(wide, "css"), real, 1000),
        ("Listing of 200 rows, 6 CSS fields", spec(ROW_FIELDS, "css", ROOT), small, 500),
        ("Listing of 200 rows, 6 XPath fields", spec(ROW_FIELDS, "xpath", ROOT), small, 500),
        ("Listing of 200 rows, no links", spec(texts, "css", ROOT), small, 500),
        ("Listing of 5.7 MB, 6 CSS fields", spec(ROW_FIELDS, "css", ROOT), large, 5),
    ]:
        yield title, our_map(queries), dict.fromkeys(("parsel", "frostwork"), queries), pages, count
    for title, queries, pages, count in [
        ("Real pages, crawl4ai schema of 8 fields", spec(comparable, "css"), real, 2000),
        ("Listing of 200 rows, crawl4ai schema", spec(ROW_FIELDS, "css", ROOT), small, 500),
        ("Listing with no links, crawl4ai schema", spec(texts, "css", ROOT), small, 500),
    ]:
        schema = crawl4ai_schema(queries)
        yield title, schema, {"crawl4ai": schema}, pages, count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--pages", type=int, default=100, help="how many real pages, evenly spread")
    parser.add_argument("--only", default="", help="a regex of the titles to run")
    args = parser.parse_args()
    files = sorted(args.corpus.rglob("*.html.gz"))
    chosen = files[:: max(len(files) // args.pages, 1)][: args.pages]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        real = [
            saved(folder, f"{n}.html", gzip.decompress(file.read_bytes())) for n, file in enumerate(chosen)
        ]
        small, large = saved(folder, "small.html", listing(200)), saved(folder, "large.html", listing(15_000))
        for title, data, peers, pages, count in jobs(real, [small], [large]):
            if re.search(args.only, title):
                compare(title, data, peers, pages, folder, count)


if __name__ == "__main__":
    main()
