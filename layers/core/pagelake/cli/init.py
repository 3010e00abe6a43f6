import argparse
import sys
from pathlib import Path

from pagelake.catalog.format_schemas import schema_files
from pagelake.config.files import read_folder
from pagelake.errors import UsageError

_STARTER = Path(__file__).with_name("starter")
_NEXT_STEPS = """
Next, in {folder}:
  pagelake check
  pagelake parse https://shop.example/products/lamp --content maps/shop.example/lamp.html --explain
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", nargs="?", help="the same as --config; made if need be")


def run(args: argparse.Namespace) -> int:
    if args.stack:
        raise UsageError("init writes a folder; `pagelake push` then uploads it to a stack")
    folder = Path(args.folder or args.config)
    if folder.exists() and (found := read_folder(folder)):
        raise UsageError(
            f"{folder / min(found)} exists already, so nothing was written; name an empty folder"
        )
    files = {path.relative_to(_STARTER): path.read_bytes() for path in _STARTER.rglob("*") if path.is_file()}
    files |= {Path(".pagelake", name): text.encode() for name, text in schema_files().items()}
    for name, data in sorted(files.items()):
        _write_new(folder / name, data)
    print(_NEXT_STEPS.format(folder=folder.resolve()), end="", file=sys.stderr)
    return 0


def _write_new(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(data)
    except FileExistsError:
        print(f"{path} exists, and is kept", file=sys.stderr)
    else:
        print(path)
