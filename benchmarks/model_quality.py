"""Has Claude write a map for each site of a labelled set, and prints what the maps give on its pages.

    python -m benchmarks.model_quality CORPUS/fields [--config DIR] > predictions.jsonl
    python CORPUS/score.py fields CORPUS/fields/truth.jsonl predictions.jsonl

This calls the real model, and is billed: up to four calls a site. Claude gets the names of the fields and the
example pages, never their labels. `--config` is a folder with a pagelake.yaml, for its `model` section.
"""

import argparse
import json
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.distil import labelled_pages
from pagelake.config.config import Config
from pagelake.config.files import read_folder
from pagelake.errors import PagelakeError
from pagelake.extraction.asking.authoring import Brief, write_map
from pagelake.extraction.asking.params import Target
from pagelake.extraction.asking.proof import fit_of
from pagelake.extraction.maps.compiler import compile_map
from pagelake.extraction.page import Page
from pagelake.local.scratch import Scratch
from pagelake.schema.schema import Schema


def target_for(rows):
    text, properties = {"type": "string"}, {}
    for name in rows[0]["record"]:
        is_list = any(isinstance(row["record"].get(name), list) for row in rows)
        properties[name] = {"type": "array", "items": text} if is_list else text
    return Target(Schema("record", {"type": "object", "properties": properties}), None)


def predictions(site, labelled, scratch):
    target = target_for([row for row, _ in labelled])
    brief = Brief(
        "learn", target, additional_instructions=f"Each page is about one {labelled[0][0]['page_type']}."
    )
    authored = write_map(brief, [page for row, page in labelled if row["example"]], scratch.ask)
    print(f"{site}: {'; '.join(authored.faults) or ('a map' if authored.map else 'no map')}", file=sys.stderr)
    for row, page in labelled if authored.map else ():
        found = fit_of(compile_map(authored.map), target, page).result.rows
        yield {"id": row["id"], "record": found[0].record if found else {}}


def main(words=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--config", type=Path)
    args = parser.parse_args(words)
    sites = defaultdict(list)
    for row, body in labelled_pages(args.folder):
        sites[row["site"]].append((row, Page(row["url"], body, "text/html; charset=utf-8")))
    scratch = Scratch(Config.load(read_folder(args.config) if args.config else {}).settings.model)
    try:
        for site, labelled in sites.items():
            for line in predictions(site, labelled, scratch):
                print(json.dumps(line))
    except PagelakeError as error:
        sys.exit(str(error))
    finally:
        print(*scratch.usage(), sep="\n", file=sys.stderr)


if __name__ == "__main__":
    main()
