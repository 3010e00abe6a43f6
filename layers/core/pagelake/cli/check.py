import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from pagelake.catalog.check import check_config
from pagelake.catalog.publish import check_evolution
from pagelake.catalog.saved_pages import check_saved_pages
from pagelake.config.files import overlooked_files, read_folder
from pagelake.config.references import missing_secrets
from pagelake.deployment import open_deployment
from pagelake.errors import ConfigError
from pagelake.extraction.engine import Engine
from pagelake.local.laptop import is_lake
from pagelake.schema.resolve import foreign_keywords
from pagelake.secrets import read_environment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", metavar="DIR", nargs="?", help="the same as --config; with --stack, as if it were pushed"
    )
    parser.epilog = (
        "Exit status: 0 if all is well, 1 if a saved page gives other records, 2 for a wrong file."
    )


def run(args: argparse.Namespace) -> int:
    args.config = args.folder or args.config
    has_folder = bool(args.folder) or not args.stack
    for name in overlooked_files(Path(args.config)) if has_folder else ():
        print(
            f"{name}: not read; only .yaml, .yml and .json files directly in maps/ and schemas/ are",
            file=sys.stderr,
        )
    deployment = (
        open_deployment(args.config, args.lake, args.stack)
        if args.stack or is_lake(Path(args.lake))
        else None
    )
    uploaded = deployment.read_config() if deployment and args.stack else {}
    files = read_folder(args.config) if has_folder else uploaded
    if not files:
        place = args.config if has_folder else args.stack
        raise ConfigError(f"{place} has no pagelake.yaml, maps/ or schemas/; try `pagelake init`")
    config = check_config(uploaded | files)
    if deployment:
        check_evolution(config, deployment.ports)
    engine = Engine(config)
    warnings = [*_warnings(engine), *(() if args.stack else missing_secrets(config, _read_if_local))]
    passed, faults = check_saved_pages(engine, Path(args.config)) if has_folder else (0, [])
    for message in (*warnings, *faults):
        print(message, file=sys.stderr)
    counts = {"host file": len(config.host_files), "schema": len(config.schema_files), "saved page": passed}
    summary = ", ".join(f"{count} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
    print(f"{len(faults)} of {passed + len(faults)} saved pages failed" if faults else f"ok: {summary}")
    return 1 if faults else 0


def _warnings(engine: Engine) -> Iterator[str]:
    for file in engine.config.host_files:
        yield from engine.warnings(file)
    for name, file in engine.config.schema_files.items():
        if foreign := foreign_keywords(engine.schema(name).body):
            yield f"{file}: not pagelake's, and so without effect: {', '.join(foreign)}"


def _read_if_local(reference: str) -> str:
    """The folder may be meant for a stack, whose secrets cannot be judged from here."""
    return read_environment(reference) if reference.startswith("env:") else ""
