"""`reprocess` beside its floor, which only decompresses and parses the same pages on all cores."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import shop
from benchmarks.processes import PAGELAKE, timed

FLOOR = """
import os, pathlib, turbohtml
from isal import igzip_lib
from pagelake.tuning import tune_process

tune_process()

def parse_all(path):
    with path.open("rb") as file:
        rest = b""
        while rest := rest or file.read(2**16):
            member = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP)
            record = member.decompress(rest)
            while not member.eof:
                record += member.decompress(file.read(2**16))
            rest = member.unused_data
            turbohtml.parse(record.split(b"\\r\\n\\r\\n", 2)[2], encoding="utf-8", positions=False)

paths, cores = sorted(pathlib.Path("lake/raw").rglob("*.gz")), min(len(os.sched_getaffinity(0)), 8)
for core in range(cores):
    if not os.fork():
        for path in paths[core::cores]:
            parse_all(path)
        os._exit(0)
assert not any(os.wait()[1] for _ in range(cores))
"""


def fill(folder: Path, pages: int) -> None:
    shop.write_config(folder)
    with shop.serve(pages) as (origin,):
        (folder / "urls").write_text("\n".join(f"{origin}/p/{number}" for number in range(pages)))
        command = [
            *PAGELAKE,
            "run",
            "--urls",
            "urls",
            "--allow-private",
            "--rate",
            "0",
            "--concurrency",
            "32",
        ]
        subprocess.run(command, cwd=folder, check=True, stderr=subprocess.DEVNULL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fill(folder, args.pages)
        for _ in range(args.rounds):
            floor = timed(sys.executable, "-c", FLOOR, cwd=folder)
            ours = timed(*PAGELAKE, "reprocess", cwd=folder, stderr=subprocess.DEVNULL)
            for label, timing in (("floor", floor), ("reprocess", ours)):
                ratio = timing.seconds / floor.seconds
                print(f"{label:10} {timing.seconds:6.2f} s  {timing.cpu_seconds:6.2f} s CPU  {ratio:.2f}x")
        sql = "SELECT count(*) FROM product WHERE generation = (SELECT max(generation) FROM pages)"
        count = subprocess.check_output([*PAGELAKE, "query", sql, "--format", "csv"], cwd=folder).split()[1]
        if int(count) != args.pages:
            raise SystemExit(f"wrong output: {int(count)} new rows for {args.pages} pages")


if __name__ == "__main__":
    main()
