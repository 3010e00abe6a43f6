import argparse
import sys

from pagelake.deployment import open_deployment
from pagelake.tables.lean import import_lean_pyarrow


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sql", metavar="SQL", help="one statement; SHOW TABLES lists what there is")
    parser.add_argument("--format", choices=["table", "jsonl", "csv"], default="table", help="default: table")


def run(args: argparse.Namespace) -> int:
    import_lean_pyarrow()
    from pagelake.tables.printing import WRITERS

    result = open_deployment(args.config, args.lake, args.stack).query(args.sql)
    WRITERS[args.format](result, sys.stdout)
    return 0
