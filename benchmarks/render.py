"""CPU for a rendered page, over the whole process tree, against crawl4ai and Crawlee in the same Chromium.

    python -m benchmarks.render [--pages N] [--browser PATH]
    python -m benchmarks.render --memory [--pages 1000]

Linux only. Each tool does a short run and a long one; the difference leaves its start-up out. pagelake's
figure is for the whole `run` command, with the raw archive, validation and Parquet.
"""

import argparse
import contextlib
import ctypes
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.peers import QUIET_ENVIRONMENT, peer_python
from benchmarks.render_shop import FIELDS, record, shop
from pagelake.render.program import SETTING, find_program

TABS = 2
SHORT_RUN = 10
PEERS = {
    "crawl4ai": ("crawl4ai", "crawl4ai==0.9.6"),
    "crawlee": ("crawlee-browser", "crawlee[playwright,parsel]==1.11.0"),
}
PAGELAKE = [sys.executable, "-m", "pagelake"]
PR_SET_CHILD_SUBREAPER = 36


def prepare(folder: Path, site, pages: int) -> None:
    (folder / "urls.txt").write_text("\n".join(site.url(f"/p/{number}") for number in range(pages)))
    schema = {
        "type": "object",
        "properties": {name: {"type": "string"} for name in FIELDS},
        "required": FIELDS,
    }
    host = {"schema_id": "product", "map": {"fields": [{"name": name, "css": f".{name}"} for name in FIELDS]}}
    for name, content in (("schemas/product.json", schema), ("maps/127.0.0.1.json", host)):
        (folder / name).parent.mkdir()
        (folder / name).write_text(json.dumps(content))


def command_of(tool: str, browser: str) -> list[str]:
    if tool == "pagelake":
        options = ["--render", "always", "--rate", "0", "--concurrency", str(TABS), "--allow-private"]
        return [*PAGELAKE, "run", "--urls", "urls.txt", *options]
    script = Path(__file__).with_name("render_peer.py")
    return [
        str(peer_python(*PEERS[tool])),
        str(script),
        tool,
        browser,
        str(TABS),
        ",".join(FIELDS),
        "urls.txt",
    ]


def environment_of(folder: Path, browser: str) -> dict[str, str]:
    (folder / "tmp").mkdir()
    return {**QUIET_ENVIRONMENT, SETTING: browser, "HOME": str(folder), "TMPDIR": str(folder / "tmp")}


def check(tool: str, folder: Path, output: str, pages: int) -> None:
    if tool == "pagelake":
        query = [*PAGELAKE, "query", f"select {', '.join(FIELDS)} from product", "--format", "jsonl"]
        output = subprocess.run(query, cwd=folder, capture_output=True, text=True, check=True).stdout
    records = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    if sorted(records, key=lambda it: it["sku"]) != sorted(
        map(record, range(pages)), key=lambda it: it["sku"]
    ):
        sys.exit(f"{tool} gave {len(records)} records for {pages} pages, or wrong ones")


def cpu_of_children() -> float:
    """Orphans are ours to collect, so no part of a browser goes uncounted."""
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(tool: str, browser: str, site, pages: int) -> tuple[float, float]:
    """CPU seconds and elapsed seconds for one run."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare(folder, site, pages)
        command, environment = command_of(tool, browser), environment_of(folder, browser)
        cpu, started = cpu_of_children(), time.monotonic()
        result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        elapsed, cpu = time.monotonic() - started, cpu_of_children() - cpu
        if result.returncode:
            sys.exit(f"{tool} failed:\n{result.stderr[-2000:]}")
        check(tool, folder, result.stdout, pages)
    return cpu, elapsed


def compare(browser: str, site, pages: int, tools: list[str]) -> None:
    print("| Tool | CPU ms a page | With start-up | Pages/s |\n|---|---|---|---|")
    for tool in tools:
        short, _ = measure(tool, browser, site, SHORT_RUN)
        cpu, elapsed = measure(tool, browser, site, pages)
        marginal = (cpu - short) / (pages - SHORT_RUN)
        print(
            f"| {tool} | {marginal * 1000:.0f} | {cpu / pages * 1000:.0f} | {pages / elapsed:.1f} |",
            flush=True,
        )


def footprint(process: psutil.Process, temporary: Path) -> tuple[int, int]:
    """Bytes of memory, with shared pages counted once, and of temporary files, deleted or not."""
    memory, files = 0, {}
    for member in [process, *process.children(recursive=True)]:
        with contextlib.suppress(psutil.Error, OSError):
            memory += member.memory_full_info().pss
            for link in Path(f"/proc/{member.pid}/fd").iterdir():
                with contextlib.suppress(OSError):
                    if link.readlink().is_relative_to(temporary):
                        files[link.stat().st_ino] = link.stat().st_blocks
    for path in temporary.rglob("*"):
        with contextlib.suppress(OSError):
            files[path.stat().st_ino] = path.stat().st_blocks
    return memory, 512 * sum(files.values())


def watch_memory(browser: str, site, pages: int) -> None:
    print("| Pages | Peak memory, MB | Peak temporary files, MB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare(folder, site, pages)
        command, environment = command_of("pagelake", browser), environment_of(folder, browser)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = psutil.Popen(command, cwd=folder, env=environment, **quiet)
        for end in (pages * part // 5 for part in range(1, 6)):
            samples = [(0, 0)]
            while process.poll() is None and sum(path.startswith("/p/") for path in site.paths) < end:
                with contextlib.suppress(psutil.Error, OSError):
                    samples.append(footprint(process, folder / "tmp"))
                time.sleep(2)
            memory, files = map(max, zip(*samples, strict=True))
            print(f"| up to {end} | {memory / 1e6:.0f} | {files / 1e6:.0f} |", flush=True)
        process.wait()
        check("pagelake", folder, "", pages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pages", type=int)
    parser.add_argument("--browser", default=find_program().path)
    parser.add_argument("--tools", nargs="+", choices=["pagelake", *PEERS], default=["pagelake", *PEERS])
    parser.add_argument("--memory", action="store_true", help="watch pagelake's memory and /tmp instead")
    arguments = parser.parse_args()
    if not arguments.browser:
        parser.error("name a Chromium with --browser")
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with shop() as site:
        if arguments.memory:
            watch_memory(arguments.browser, site, arguments.pages or 1000)
        else:
            compare(arguments.browser, site, arguments.pages or 210, arguments.tools)


if __name__ == "__main__":
    main()
