import argparse
import sys
from pathlib import Path

from pagelake.config.config import Config
from pagelake.deployment import open_deployment
from pagelake.errors import PagelakeError
from pagelake.tables.lean import import_lean_pyarrow


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--quick", action="store_true", help="merge only what pays, as a stack's schedule does"
    )


def run(args: argparse.Namespace) -> int:
    import_lean_pyarrow()
    from pagelake.local.duck_readers import is_unread
    from pagelake.maintain.upkeep import upkeep

    deployment = open_deployment(args.config, args.lake, args.stack)
    # The folder's setting rather than the last run's, so that turning retention off stops it at once.
    retention = None if args.stack else Config.load(deployment.read_config()).settings.retention
    report = upkeep(
        deployment.ports,
        thorough=not args.quick,
        retention=retention,
        unread=lambda: not args.stack and is_unread(Path(args.lake)),
    )
    if report.busy:
        raise PagelakeError("another process is compacting this lake; try again when it has finished")
    lines = [f"Table files: {report.files_before:,} before, {report.files_after:,} now."]
    if report.files_waiting:
        lines.append(
            f"Replaced files kept for running queries, until a later compaction: {report.files_waiting:,}."
        )
    if report.bundles_deleted:
        lines.append(f"Raw bundles deleted by retention: {report.bundles_deleted:,}.")
    print("\n".join(lines), file=sys.stderr)
    return 0
