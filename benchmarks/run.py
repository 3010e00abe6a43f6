"""`run` on a loopback shop: beside Scrapy and Scrapling, over many slow hosts, and at growing sizes."""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks import shop
from benchmarks.peers import peer_python
from benchmarks.processes import PAGELAKE, Timing, timed

PEERS = {"scrapy": "scrapy==2.20.0", "scrapling": "scrapling[fetchers]==0.5"}
FULL_SPEED = ["--rate", 0, "--concurrency", 32]
HOSTS, PAGES_A_HOST, LATENCY, DEFAULT_RATE = 500, 60, 0.1, 2


def check(rows: Iterable[dict], urls: list[str]) -> None:
    def plain(values: dict) -> tuple:
        return tuple(
            float(values[name]) if name in ("price", "rating") else values[name] for name in shop.FIELDS
        )

    found = sorted((row["url"], plain(row)) for row in rows)
    if found != sorted((url, plain(shop.record(int(url.rpartition("/")[2])))) for url in urls):
        raise SystemExit(f"wrong output: {len(found)} rows for {len(urls)} pages")


def run_pagelake(starts: list[str], urls: list[str], *options: object) -> Timing:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shop.write_config(
            folder, " ".join({url.split("/")[2].partition(":")[0] for url in urls} - {"127.0.0.1"})
        )
        (folder / "urls").write_text("\n".join(starts))
        timing = timed(
            *PAGELAKE,
            "run",
            "--urls",
            "urls",
            "--allow-private",
            *options,
            cwd=folder,
            stderr=subprocess.DEVNULL,
        )
        query = [*PAGELAKE, "query", "SELECT page_url AS url, * FROM product", "--format", "jsonl"]
        check(map(json.loads, subprocess.check_output(query, cwd=folder).splitlines()), urls)
    return timing


def run_peer(peer: str, starts: list[str], urls: list[str], mode: str) -> Timing:
    python, script = (
        peer_python(peer, PEERS[peer], "uvloop"),
        Path(__file__).parent / f"spiders/with_{peer}.py",
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "urls").write_text("\n".join(starts))
        timing = timed(python, script, "urls", "out.jsonl", json.dumps(shop.FIELDS), mode, cwd=folder)
        check(map(json.loads, (folder / "out.jsonl").read_text().splitlines()), urls)
    return timing


def beside_peers(mode: str, pages: int, rounds: int) -> None:
    with shop.serve(pages) as (origin,):
        urls = [f"{origin}/p/{number}" for number in range(pages)]
        starts, options = (urls[:1], ["--crawl"]) if mode == "crawl" else (urls, [])
        timings: dict[str, list[Timing]] = {name: [] for name in ("pagelake", *PEERS)}
        for _ in range(rounds):
            timings["pagelake"].append(run_pagelake(starts, urls, *FULL_SPEED, *options))
            for peer in PEERS:
                timings[peer].append(run_peer(peer, starts, urls, mode))
    medians = {name: sorted(each)[rounds // 2] for name, each in timings.items()}
    print(f"\nA {mode} of {pages:,} pages, start-up included; median of {rounds}")
    print(f"{'':10} {'pages/s':>8} {'CPU ms a page':>14} {'peak MB':>8} {'pagelake is':>12}")
    for name, (seconds, cpu, peak) in medians.items():
        ratio = seconds / medians["pagelake"].seconds
        print(f"{name:10} {pages / seconds:8.0f} {1000 * cpu / pages:14.2f} {peak:8.0f} {ratio:11.2f}x")


def many_hosts() -> None:
    with shop.serve(PAGES_A_HOST, HOSTS, LATENCY) as origins:
        urls = [f"{origin}/p/{number}" for origin in origins for number in range(PAGES_A_HOST)]
        timing = run_pagelake(urls, urls)
        before = os.times()
    after = os.times()  # The server's time is counted once it has ended.
    server = after.children_user + after.children_system - before.children_user - before.children_system
    limits = {
        # robots.txt is each host's first request.
        "politeness": PAGES_A_HOST / DEFAULT_RATE + LATENCY,
        "the CPU, which the server shares,": (timing.cpu_seconds + server) / (os.process_cpu_count() or 1),
    }
    print(f"\n{HOSTS} hosts of {PAGES_A_HOST} pages, {LATENCY * 1000:.0f} ms latency, default politeness")
    print(f"{timing.seconds:.1f} s, start-up included")
    for name, least in limits.items():
        print(f"{name} allows {least:.1f} s: {least / timing.seconds:.0%}")
    print(f"{1000 * timing.cpu_seconds / len(urls):.2f} CPU ms a page, peak {timing.peak_megabytes:.0f} MB")


def growth() -> None:
    print("\nGrowth of a list")
    for pages in (10_000, 100_000):
        with shop.serve(pages) as (origin,):
            urls = [f"{origin}/p/{number}" for number in range(pages)]
            timing = run_pagelake(urls, urls, *FULL_SPEED)
        print(f"{pages:8,} pages: {timing.seconds:5.1f} s, largest process {timing.peak_megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="any of list, crawl, hosts and growth; default: all")
    parser.add_argument("--pages", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    for part in args.parts or ["list", "crawl", "hosts", "growth"]:
        if part in ("list", "crawl"):
            beside_peers(part, args.pages, args.rounds)
        else:
            {"hosts": many_hosts, "growth": growth}[part]()


if __name__ == "__main__":
    main()
