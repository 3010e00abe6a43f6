"""How much smaller a distiller makes the pages of a labelled set, and how many values stay in sight.

    python -m benchmarks.distil CORPUS/fields [--distiller clean] [--misses]

A value is in sight if it, or an answer accepted in its place, stands whole in the distilled text.
"""

import argparse
import gzip
import json
import statistics
import time
from pathlib import Path

from pagelake import html
from pagelake.extraction.asking.distil import distil


def labelled_pages(folder):
    for line in (folder / "truth.jsonl").read_text().splitlines():
        row = json.loads(line)
        yield row, gzip.decompress((folder / row["file"]).read_bytes())


def labelled_values(row):
    """For each value, the spellings that count."""
    for field, label in row["record"].items():
        if isinstance(label, list):
            yield from ([each] for each in label)
        elif label:
            yield [
                str(label),
                *(each for each in row.get("also", {}).get(field, ()) if isinstance(each, str)),
            ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--distiller", default="skeleton", choices=["skeleton", "clean"])
    parser.add_argument("--misses", action="store_true", help="list the values that are out of sight")
    args = parser.parse_args()
    sizes, seen, seconds = [], [], 0.0
    for row, body in labelled_pages(args.folder):
        document = html.parse(body, "text/html; charset=utf-8")
        began = time.process_time()
        text = distil(document, args.distiller)
        seconds += time.process_time() - began
        sizes.append((len(body), len(text.encode())))
        for spellings in labelled_values(row):
            seen.append(any(html.collapse(each) in text for each in spellings))
            if args.misses and not seen[-1]:
                print(f"{row['id']}: {spellings[0]}")
    before, after = map(sum, zip(*sizes, strict=True))
    median = statistics.median(small / large for large, small in sizes)
    print(f"pages            {len(sizes)}")
    print(f"bytes a page     {before / len(sizes):,.0f}, distilled {after / len(sizes):,.0f}")
    print(f"smaller by       {1 - after / before:.1%} in all, {1 - median:.1%} for the median page")
    print(f"values in sight  {sum(seen):,} of {len(seen):,}, {statistics.fmean(seen):.1%}")
    print(f"CPU              {1000 * seconds / len(sizes):.1f} ms a page")


if __name__ == "__main__":
    main()
