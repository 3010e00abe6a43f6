import argparse
import sys
from pathlib import Path

from pagelake import urls
from pagelake.deployment import open_deployment
from pagelake.errors import UsageError
from pagelake.tables.lean import import_lean_pyarrow
from pagelake.tables.sql import identifier, literal

_FORMATS = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument(
        "destination",
        nargs="?",
        metavar="DIR|FILE",
        help="a folder for documents; with --table or --query, a file, or - for standard output",
    )
    where.add_argument("--output-dir", metavar="DIR", help="the same as DIR")
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--table", metavar="NAME", help="write this table to FILE")
    what.add_argument("--query", metavar="SQL", help="write this query's result to FILE")
    parser.add_argument("--format", choices=["csv", "jsonl", "parquet"], help="default: from FILE's ending")
    parser.add_argument("--host", help="only this host's documents or rows")
    parser.add_argument(
        "--no-ai", action="store_true", help="write heuristic descriptions and keywords in place of a model's"
    )


def run(args: argparse.Namespace) -> int:
    import_lean_pyarrow()
    destination = args.output_dir or args.destination
    if not destination:
        raise UsageError("the destination is empty; give a folder or a file")
    if args.table is not None or args.query is not None:
        return _export_rows(args, destination)
    is_file = Path(destination).suffix.lower() in _FORMATS and not Path(destination).is_dir()
    if args.format or is_file or destination == "-":
        raise UsageError("say what to write to the file: --table NAME, such as documents, or --query SQL")
    return _export_documents(args, Path(destination))


def _export_documents(args: argparse.Namespace, folder: Path) -> int:
    from pagelake.operations.export_folders import export_folders

    deployment = open_deployment(args.config, args.lake, args.stack)
    pages = export_folders(deployment, folder, _host(args), heuristic=args.no_ai)
    print(f"Wrote {_count(len(pages), 'page')} to {folder}", file=sys.stderr)
    if lacking := sum(not page.has_raw for page in pages):
        print(f"No raw.html or raw.md for {_count(lacking, 'page')}: no longer stored", file=sys.stderr)
    return 0


def _export_rows(args: argparse.Namespace, destination: str) -> int:
    from pagelake.operations.export_table import export_file, write_rows

    format = args.format or _FORMATS.get(Path(destination).suffix.lower())
    if format is None:
        raise UsageError(f"{destination} does not end in .csv, .jsonl or .parquet; give --format")
    sql = _sql(args)
    result = open_deployment(args.config, args.lake, args.stack).query(sql)
    if destination == "-":
        write_rows(result, sys.stdout.buffer, format)
    else:
        rows = export_file(result, Path(destination), format)
        print(f"Wrote {_count(rows, 'row')} to {destination}", file=sys.stderr)
    return 0


def _sql(args: argparse.Namespace) -> str:
    host = _host(args)
    if args.no_ai:
        raise UsageError("--no-ai applies to a folder of documents; rows are written as they are stored")
    if args.query is None:
        chosen = f" WHERE page_host = {literal(host)}" if host else ""
        return f"SELECT * FROM {identifier(args.table.lower())}{chosen}"
    if host:
        raise UsageError("--host does not apply to --query; put WHERE page_host = '…' in the query")
    return str(args.query)


def _host(args: argparse.Namespace) -> str | None:
    try:
        return None if args.host is None else urls.host_of(urls.from_user(args.host))
    except urls.BadUrlError:
        raise UsageError(f"--host {args.host} is not a host name") from None


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
