"""Elapsed time of whole commands: start-up, and those that read a lake, at two sizes."""

import tempfile
from pathlib import Path
from subprocess import DEVNULL

from benchmarks import shop
from benchmarks.processes import PAGELAKE, timed

SIZES = (500, 5000)
FULL_SPEED = ["--allow-private", "--rate", 0, "--concurrency", 32]


def seconds(folder: Path, *words: object, rounds: int = 3) -> float:
    """The median."""
    times = [
        timed(*PAGELAKE, *words, cwd=folder, stdout=DEVNULL, stderr=DEVNULL).seconds for _ in range(rounds)
    ]
    return sorted(times)[rounds // 2]


def start_up(folder: Path) -> None:
    shop.write_config(folder)
    (folder / "page.html").write_bytes(shop.page(1, 10))
    with shop.serve(10) as (origin,):
        for title, words in {
            "--help": ["--help"],
            "parse, one saved page": ["parse", f"{origin}/p/1", "--content", "page.html"],
            "check": ["check"],
            "run, one page": ["run", f"{origin}/p/1", *FULL_SPEED],
        }.items():
            print(f"{title:32} {seconds(folder, *words, rounds=7):6.2f} s")


def on_a_lake(folder: Path, pages: int) -> dict[str, float]:
    with shop.serve(pages) as (origin,):
        (folder / "urls").write_text("\n".join(f"{origin}/p/{number}" for number in range(pages)))
        made = seconds(folder, "run", "--urls", "urls", *FULL_SPEED, rounds=1)
    return {
        "run, with no map (markdown)": made,
        "query": seconds(folder, "query", "SELECT count(*), max(title) FROM documents"),
        "status": seconds(folder, "status"),
        "show": seconds(folder, "show", f"{origin}/p/7"),
        "report": seconds(folder, "report", rounds=1),
        "export, a folder for each page": seconds(folder, "export", "out", rounds=1),
        "compact": seconds(folder, "compact", rounds=1),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        start_up(Path(folder))
    columns = []
    for pages in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(on_a_lake(Path(folder), pages))
    print(f"\n{'pages':32}", *(f"{pages:8,}" for pages in SIZES))
    for title in columns[0]:
        print(f"{title:32}", *(f"{column[title]:6.2f} s" for column in columns))


if __name__ == "__main__":
    main()
