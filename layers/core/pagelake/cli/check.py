import argparse
import sys
from pathlib import Path

from pagelake.catalog.check import check_config
from pagelake.catalog.saved_pages import check_saved_pages
from pagelake.cli.config_source import config_files
from pagelake.config.files import overlooked_files
from pagelake.errors import ConfigError
from pagelake.extraction.engine import Engine


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", nargs="?", help="the same as --config")
    parser.epilog = (
        "Exit status: 0 if all is well, 1 if a saved page gives other records, 2 for a wrong file."
    )


def run(args: argparse.Namespace) -> int:
    args.config = args.folder or args.config
    for name in [] if args.stack else overlooked_files(Path(args.config)):
        print(
            f"{name}: not read; only .yaml, .yml and .json files directly in maps/ and schemas/ are",
            file=sys.stderr,
        )
    files = config_files(args)
    if not files:
        raise ConfigError(
            f"{args.stack or args.config} has no pagelake.yaml, maps/ or schemas/; try `pagelake init`"
        )
    config = check_config(files)
    engine = Engine(config)
    warnings = [warning for file in config.host_files for warning in engine.warnings(file)]
    passed, faults = (0, []) if args.stack else check_saved_pages(engine, Path(args.config))
    for message in (*warnings, *faults):
        print(message, file=sys.stderr)
    counts = {"host file": len(config.host_files), "schema": len(config.schema_files), "saved page": passed}
    summary = ", ".join(f"{count} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
    print(f"{len(faults)} of {passed + len(faults)} saved pages failed" if faults else f"ok: {summary}")
    return 1 if faults else 0
