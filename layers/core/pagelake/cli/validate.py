import argparse
import json
import re
import sys
from pathlib import Path
from typing import Any

from pagelake.cli.config_source import config_files
from pagelake.config.config import Config
from pagelake.config.documents import MAX_FILE_BYTES, Document, load_document
from pagelake.config.files import load_file, role_of
from pagelake.config.problems import Problem
from pagelake.errors import UsageError
from pagelake.extraction.engine import Engine
from pagelake.schema.locales import load_locale
from pagelake.schema.schema import Schema


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("schema", metavar="SCHEMA", help="a schema's name, or the path of its file")
    parser.add_argument(
        "-f",
        "--file",
        metavar="RECORD",
        required=True,
        help='JSON or YAML: a record, {"data": record} or a list of them; - is standard input',
    )
    parser.add_argument("--locale", help="how the record writes numbers and dates, such as de-DE")
    parser.add_argument("--url", default="", help="what relative links resolve against")


def run(args: argparse.Namespace) -> int:
    try:
        schema = _schema(args)
        if args.locale:
            load_locale(args.locale)
    except ValueError as error:
        raise UsageError(str(error)) from None
    valid = True
    for record, context in _records(_document(args.file), schema):
        checked = schema.check(record, context=context, base_url=args.url, locale=args.locale)
        line: dict[str, Any] = {"valid": not checked.errors, "status": "rejected"}
        if checked.record is not None:
            line |= {"status": "ok", "record": checked.record}
        print(json.dumps(line | {"errors": checked.errors} if checked.errors else line, ensure_ascii=False))
        valid &= not checked.errors
    return 0 if valid else 1


def _schema(args: argparse.Namespace) -> Schema:
    if not role_of(f"schemas/{Path(args.schema).name}"):
        files = config_files(args, roles=("schemas",))
        return Engine(Config.load(files)).schema(args.schema)
    config = Config()
    config.add(load_file(args.schema), "schemas")
    return Engine(config).schema(next(iter(config.schema_files), args.schema))


def _document(path: str) -> Document:
    if path != "-":
        return load_file(path)
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    return load_document("stdin.json" if re.match(rb'[\s\[]*\{\s*"', data) else "stdin", data)


def _records(document: Document, schema: Schema) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Each record with its context, which only an envelope can carry."""
    given = document.data if isinstance(document.data, list) and document.data else [document.data]
    has_data_field = any(column.name == "data" for column in schema.columns)
    records = []
    for number, each in enumerate(given):
        with document.checking(number):
            if not isinstance(each, dict):
                raise Problem("a record is a mapping of fields to values")
            data, context = each.get("data"), each.get("context", {})
            wrapped = (
                isinstance(data, dict) and isinstance(context, dict) and each.keys() <= {"data", "context"}
            )
            is_envelope = wrapped and (not has_data_field or "data" in each["data"])
            records.append((each["data"], context) if is_envelope else (each, {}))
    return records
