"""Compacts a lake of daily fetches, and times queries of it: python -m benchmarks.lake FOLDER

The rows are made up, but go through the extract stage's own writer, in batches like its own.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.processes import PAGELAKE, timed
from pagelake.catalog.publish import publish
from pagelake.extract.batch import Batch
from pagelake.extraction.outcome import Extraction, Row
from pagelake.local.laptop import local_ports
from pagelake.raw.bundle import new_bundle_key
from pagelake.raw.capture import Address, Capture
from pagelake.schema.schema import Schema

FIELDS = {"sku": "string", "title": "string", "brand": "string", "price": "number", "stock": "integer"}
PRODUCT = {"type": "object", "x-key": ["sku"], "properties": {k: {"type": v} for k, v in FIELDS.items()}}
HOSTS = 200
BATCH_PAGES = 1000
ONE_HOST = "page_host = 'shop-17.example'"
QUERIES = {
    "start-up alone": "SELECT 1",
    "current, one host": f"SELECT count(*), avg(price) FROM product WHERE {ONE_HOST}",
    "current, all hosts": "SELECT count(*), avg(price) FROM product",
    "history, one host": f"SELECT count(*), avg(price) FROM product_history WHERE {ONE_HOST}",
    "changes, one host": f"SELECT count(*) FROM product_changes WHERE {ONE_HOST} AND change = 'changed'",
}


def fill(lake: Path, rows: int, days: int) -> None:
    ports, rng = local_ports(lake), random.Random(0)
    generation = publish(ports, {"schemas/product.json": json.dumps(PRODUCT).encode()}).generation
    columns = Schema("product", PRODUCT).columns
    words = [rng.randbytes(4).hex() for _ in range(5000)]
    titles = [" ".join(rng.choices(words, k=5)) for _ in range(rows // days)]
    for day in range(days):
        midnight = (time.time() // 86400 - days + day) * 86400
        for first in range(0, len(titles), BATCH_PAGES):
            batch, key = Batch(generation, lambda _: columns), new_bundle_key(midnight + first / 20)
            for number, title in enumerate(titles[first : first + BATCH_PAGES], first):
                url = (
                    f"https://shop-{number % HOSTS}.example/products/{title[:17].replace(' ', '-')}-{number}"
                )
                price = number % 500 + (day + number) // 10 + 0.99
                record = dict(zip(FIELDS, (f"S{number}", title, words[number % 300], price, 5), strict=True))
                capture = Capture(
                    url, f"day-{day:02}", midnight + number / 20, final_url=url, http_status=200
                )
                address = Address(key, (number - first) * 20_000 + rng.randrange(999), 19_000)
                batch.add(capture, address, Extraction(rows=[Row(record, "product", "data_map")]))
            batch.commit(ports)


def measure(folder: Path, name: str, *arguments: str) -> None:
    with tempfile.TemporaryFile("w+") as out:
        seconds, cpu, megabytes = timed(*PAGELAKE, *arguments, cwd=folder, stdout=out)
        out.seek(0)
        answer = "".join(out.read().splitlines()[-1:])
    print(f"{name:20} {seconds:7.2f} s  {cpu:7.2f} s CPU  {megabytes:5.0f} MiB  {answer}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the lake is made in it, unless it has one")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--fill", action="store_true", help="only make the lake")
    args = parser.parse_args()
    if args.fill:
        return fill(args.folder / "lake", args.rows, args.days)
    if not (args.folder / "lake").exists():
        # In a process of its own, because a child's peak memory starts at its parent's size.
        subprocess.run([sys.executable, "-m", "benchmarks.lake", *sys.argv[1:], "--fill"], check=True)
    measure(args.folder, "compact", "compact")
    sizes = [file.stat().st_size / 2**20 for file in args.folder.glob("lake/tables/**/*.parquet")]
    print(f"{len(sizes)} files, {sum(sizes):.0f} MiB, the largest {max(sizes):.0f} MiB")
    for name, sql in QUERIES.items():
        measure(args.folder, name, "query", sql, "--format", "csv")
    return None


if __name__ == "__main__":
    main()
