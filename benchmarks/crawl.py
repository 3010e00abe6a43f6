"""Crawls a folder of HTML on loopback, and compares the pages found with those that `wget -r` finds."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

from benchmarks.processes import PAGELAKE, timed


def file_of(url: str) -> str:
    parts = urlsplit(url)
    path = unquote(parts.path[1:])
    return (f"{path}index.html" if parts.path.endswith("/") else path) + (
        f"?{parts.query}" if parts.query else ""
    )


def compare(origin: str, folder: Path) -> None:
    subprocess.run(
        ["wget", "-q", "-r", "-l", "inf", "-nH", "--no-proxy", "-P", "wget", origin], cwd=folder, check=False
    )
    theirs = {str(path.relative_to(folder / "wget")) for path in (folder / "wget").rglob("*.html*")}
    timing = timed(
        *PAGELAKE, "run", origin, "--crawl", "--rate", 0, "--concurrency", 4, "--allow-private", cwd=folder
    )
    sql = "SELECT page_url FROM pages WHERE http_status = 200 AND content_type LIKE 'text/html%'"
    lines = subprocess.check_output([*PAGELAKE, "query", sql, "--format", "jsonl"], cwd=folder).splitlines()
    ours = {file_of(json.loads(line)["page_url"]) for line in lines}
    print(f"wget found {len(theirs)} pages; pagelake {len(ours)}, in {timing.seconds:.1f} s")
    print(f"only wget: {sorted(theirs - ours)}\nonly pagelake: {sorted(ours - theirs)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path, help="such as the html folder of Debian's python3-doc")
    command = [
        sys.executable,
        "-u",
        "-m",
        "http.server",
        "0",
        "-b",
        "127.0.0.1",
        "-d",
        parser.parse_args().site,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            with tempfile.TemporaryDirectory() as folder:
                compare(f"http://127.0.0.1:{server.stdout.readline().split()[5]}/", Path(folder))
        finally:
            server.kill()


if __name__ == "__main__":
    main()
