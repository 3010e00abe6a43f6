"""Turns the arguments of `learn` into sample pages and their records."""

import argparse
import re
from typing import Any

from pagelake.cli.learn_asking import uses_claude
from pagelake.cli.page_list import ListLine, list_lines
from pagelake.config.config import Config
from pagelake.config.wording import unknown
from pagelake.errors import UsageError
from pagelake.extraction.engine import Engine
from pagelake.extraction.page import Page
from pagelake.learn.samples import ROWS, Example, Sample, with_examples
from pagelake.learn.view import View
from pagelake.schema.locales import load_locale
from pagelake.schema.names import check_table_name
from pagelake.urls import host_of

MAX_LABELLED = 100
MAX_UNLABELLED = 30
MAX_DEPTH = 10


def check_request(args: argparse.Namespace) -> None:
    if bool(args.pages) == bool(args.url):
        raise UsageError("give either the URLs of sample pages, or saved ones with --pages")
    if args.pages and args.example:
        raise UsageError('--example goes with URLs; with --pages, each line has its own "record"')
    uses_claude(args)
    try:
        if args.schema:
            check_table_name(args.schema)
        if args.locale:
            load_locale(args.locale)
    except ValueError as error:
        raise UsageError(str(error)) from None


def samples_of(args: argparse.Namespace, config: Config) -> list[Sample]:
    types: dict[str, Any] = {}
    if args.schema in config.schema_files:
        types = {column.name: column.type for column in Engine(config).schema(args.schema).columns}
    samples = _listed(args, config) if args.pages else _fetched(args, config, types)
    for sample in samples if types else ():
        record = sample.record or {}
        rows = record[ROWS] if sample.is_rows else []
        for name in {name for each in [record, *rows] for name in each} - {*types, *([ROWS] if rows else [])}:
            raise UsageError(f'the schema "{args.schema}": {unknown("field", name, types)}')
    return samples


def _fetched(args: argparse.Namespace, config: Config, types: dict[str, Any]) -> list[Sample]:
    from pagelake.config.job_options import JobOptions
    from pagelake.operations.learning import fetch_samples

    examples = [_example(text, len(args.url)) for text in args.example]
    options = JobOptions(render=args.render)
    pages = fetch_samples(args.url, config, allow_private=args.allow_private, options=options)
    return with_examples([_view(page, args, config) for page in pages], examples, types)


def _example(text: str, pages: int) -> Example:
    match = re.fullmatch(r"\s*(?:(\d{1,4}):)?([^=\s][^=]*?)\s*=(.*)", text, re.DOTALL)
    if not match:
        raise UsageError(f'--example {text}: expected FIELD=VALUE, as in --example "title=Blue mug"')
    if match[1] and not 1 <= int(match[1]) <= pages:
        raise UsageError(f"--example {text}: there is no URL number {match[1]}")
    return Example(match[2], match[3].strip(), int(match[1]) - 1 if match[1] else None)


def _listed(args: argparse.Namespace, config: Config) -> list[Sample]:
    labelled: list[Sample] = []
    unlabelled: list[ListLine] = []
    for line in list_lines(args.pages):
        if not args.query and (record := _record(line)):
            is_rows = isinstance(record, list)
            wanted = {ROWS: record} if is_rows else record
            labelled.append(Sample(_view(line.page(), args, config), wanted, is_rows))
        elif len(unlabelled) < MAX_UNLABELLED:
            unlabelled.append(line)
        if len(labelled) > MAX_LABELLED:
            raise UsageError(
                f"{args.pages} has over {MAX_LABELLED} lines with a record; three are usually enough"
            )
    if not labelled and not (args.query and unlabelled):
        raise UsageError(f'no line of {args.pages} has a "record" with the values wanted from its page')
    return labelled + [Sample(_view(line.page(), args, config)) for line in unlabelled]


def _record(line: ListLine) -> Any:
    fields = line.fields()
    record = fields.get("record", fields.get("records"))
    level = record if isinstance(record, list) else [] if record is None else [record]
    if not all(isinstance(each, dict) and all(map(str.strip, each)) for each in level):
        fault = "record must be an object of named values, or a list of them for rows"
        raise UsageError(f"{line.list_path}:{line.number}: {fault}")
    for _ in range(MAX_DEPTH):
        holders = (
            each.values() if isinstance(each, dict) else each
            for each in level
            if isinstance(each, dict | list)
        )
        level = [inner for each in holders for inner in each]
    if level:
        raise UsageError(f"{line.list_path}:{line.number}: the record is nested over {MAX_DEPTH} deep")
    return record


def _view(page: Page, args: argparse.Namespace, config: Config) -> View:
    return View(page, args.locale or config.host(host_of(page.url)).locale)
