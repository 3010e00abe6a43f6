"""Times status, show and report on a job with very many hosts: python -m benchmarks.operations FOLDER

The pages are made up, but go through the extract stage's own writer.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.lake import BATCH_PAGES, FIELDS, PRODUCT, measure
from pagelake.catalog.publish import publish
from pagelake.extract.batch import Batch
from pagelake.extraction.outcome import Extraction, Row
from pagelake.frontier.jobs import mark_ended, new_job
from pagelake.local.laptop import local_ports
from pagelake.raw.bundle import new_bundle_key
from pagelake.raw.capture import Address, Capture
from pagelake.schema.schema import Schema


def fill(lake: Path, hosts: int, pages: int, jobs: int) -> None:
    """One page in twenty is skipped."""
    ports = local_ports(lake)
    generation = publish(ports, {"schemas/product.json": json.dumps(PRODUCT).encode()}).generation
    columns = Schema("product", PRODUCT).columns
    for day in range(jobs):
        job, began = new_job(ports, "fetch", "daily"), time.time() - 86400 * (jobs - day)
        for first in range(0, pages, BATCH_PAGES):
            batch, key = Batch(generation, lambda _: columns), new_bundle_key(began)
            for number in range(first, min(first + BATCH_PAGES, pages)):
                url = f"https://shop-{number % hosts}.example/products/{number}"
                record = dict(zip(FIELDS, (f"S{number}", "Kettle", "Acme", 9.5, 5), strict=True))
                extraction = Extraction(rows=[Row(record, "product", "data_map")], mapped=True)
                capture = Capture(url, job.id, began + number / 100, final_url=url, http_status=200)
                if number % 20 == 0:
                    capture.http_status = 301
                    extraction = Extraction("skipped", f"redirected to {url}/")
                batch.add(capture, Address(key, number, 1), extraction)
            batch.commit(ports)
        mark_ended(ports, job.id)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the lake is made in it, unless it has one")
    parser.add_argument("--hosts", type=int, default=100_000)
    parser.add_argument("--pages", type=int, default=500_000, help="of each job")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--fill", action="store_true", help="only make the lake")
    args = parser.parse_args()
    if args.fill:
        return fill(args.folder / "lake", args.hosts, args.pages, args.jobs)
    if not (args.folder / "lake").exists():
        # In a process of its own, because a child's peak memory starts at its parent's size.
        subprocess.run([sys.executable, "-m", "benchmarks.operations", *sys.argv[1:], "--fill"], check=True)
    measure(args.folder, "status", "status")
    measure(args.folder, "show", "show", "shop-17.example/products/17")
    measure(args.folder, "report", "report", "--output", "report.html")
    return None


if __name__ == "__main__":
    main()
