"""Times maps against parsel, frostwork and crawl4ai, after checking that their records are equal.

    python -m benchmarks.maps CORPUS

CORPUS is a folder of real pages as *.html.gz, at any depth.

The API's calls are set against the peer's calls. `parse --pages` is set against the peer's whole script,
which starts, reads the same files and prints its records too.
"""

import argparse
import gzip
import json
import re
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import map_peers
from benchmarks.peers import peer_python
from benchmarks.processes import PAGELAKE, timed

COMMAND = "parse --pages"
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


class Run(NamedTuple):
    records: list
    """Of each page."""
    calls: float | None
    """CPU seconds inside the library's calls."""
    cpu: float
    wall: float


def python_of(name):
    if name == "crawl4ai":
        unused = str(Path(__file__).with_name("crawl4ai_unused.txt"))
        needs = ("crawl4ai==0.9.6", "packaging", "tiktoken", "--excludes", unused)
        return peer_python("crawl4ai-strategies", *needs)
    return sys.executable if name == "pagelake" else peer_python("selectors", "parsel", "frostwork")


def run(name, given, files, folder):
    """One fresh process on the files. Each page has a URL of its own, so that no cache gains by repeats."""
    lines = (json.dumps({"id": n, "url": f"{URL}?page={n}", "file": file}) for n, file in enumerate(files))
    (folder / "list.jsonl").write_text("\n".join(lines))
    (folder / "spec.json").write_text(json.dumps(given))
    if name == COMMAND:
        command = [*PAGELAKE, "parse", "--pages", "list.jsonl", "-f", "spec.json"]
    else:
        script = [python_of(name), "-P", map_peers.__file__, name, "list.jsonl", "spec.json", "seconds"]
        command = ["env", f"CRAWL4_AI_BASE_DIRECTORY={folder}", *script]
    with (folder / "out").open("wb") as out, (folder / "messages").open("wb") as messages:
        timing = timed(*command, cwd=folder, stdout=out, stderr=messages if name == COMMAND else None)
    records = [[] for _ in files]
    for line in map(json.loads, (folder / "out").read_bytes().splitlines()):
        records[line["id"]] += [line["record"]] if "record" in line else []
    calls = None if name == COMMAND else float((folder / "seconds").read_text())
    return Run(records, calls, timing.cpu_seconds, timing.seconds)


def compare(title, data, peers, files, folder, at_least, rounds):
    contenders = {"pagelake": data, COMMAND: data, **peers}
    trials = [run(name, given, files, folder).records for name, given in contenders.items()]
    same = [file for file, *each in zip(files, *trials, strict=True) if all(x == each[0] for x in each)]
    if len(same) < len(files) / 2:
        raise SystemExit(f"{title}: the contenders agree on only {len(same)} of {len(files)} pages")
    pages = same * -(-at_least // len(same))
    print(f"\n{title}: equal records on {len(same)} of {len(files)} pages, repeated to {len(pages)}")
    runs = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, given in contenders.items():
            runs[name].append(run(name, given, pages, folder))
            if runs[name][-1].records != runs["pagelake"][0].records:
                raise SystemExit(f"{title}: {name} and the API differ")
    for label, ours, measure in [
        ("API, CPU", "pagelake", "calls"),
        ("Command, CPU", COMMAND, "cpu"),
        ("Command, elapsed", COMMAND, "wall"),
    ]:
        times = {
            name: [getattr(each, measure) / len(pages) for each in runs[name]] for name in (ours, *peers)
        }
        cells = [f"{median(times[ours]) * 1000:7.2f} ms a page"]
        for peer in peers:
            ratios = [theirs / own for theirs, own in zip(times[peer], times[ours], strict=True)]
            spread = f"{median(ratios):.1f}x, {min(ratios):.1f}-{max(ratios):.1f}"
            cells.append(f"{peer} {median(times[peer]) * 1000:.2f} ({spread})")
        print(f"  {label:17}{'   '.join(cells)}", flush=True)


def saved(folder, name, body):
    (folder / name).write_bytes(body)
    return name


def jobs(real, small, large):
    """Each one's title, our map, the peers' specs, its pages, and how many pages are timed."""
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
    parser.add_argument("--rounds", type=int, default=3, help="in each, the contenders take turns")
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
                compare(title, data, peers, pages, folder, count, args.rounds)


if __name__ == "__main__":
    main()
