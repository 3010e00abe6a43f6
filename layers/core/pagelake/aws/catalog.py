"""Puts the config bucket's files in force."""

import time
from collections.abc import Mapping

from pagelake.aws.athena import NoSqlError
from pagelake.aws.glue import GlueCatalog
from pagelake.aws.stack import Stack
from pagelake.aws.uploads import Outcome, Verdict
from pagelake.catalog.publish import publish
from pagelake.catalog.store import read_head, read_tables
from pagelake.errors import ConfigError
from pagelake.tables.layout import Table


def apply_uploads(stack: Stack) -> Verdict | None:
    """Judge the whole bucket, whatever event led here. None if that has been done already."""
    uploads = stack.uploads
    with uploads.alone():
        now, listing, last = time.time(), uploads.listing(), uploads.verdict()
        if last and last.settles(listing):
            return None
        verdict = Verdict(listing.digest, "failed", "", now, last.covers if last else 0)
        # S3 gives times in whole seconds.
        new = (modified for modified in listing.modified.values() if modified >= int(verdict.covers))
        try:
            outcome, message = _publish(stack, uploads.read(listing), min(new, default=now))
            verdict = verdict._replace(outcome=outcome, message=message, covers=now)
        except Exception as error:
            verdict = verdict._replace(message=str(error))
            raise
        finally:
            uploads.record(verdict._replace(at=time.time()))
    return verdict


def _publish(stack: Stack, files: dict[str, bytes], uploaded_at: float) -> tuple[Outcome, str]:
    ports = stack.ports
    glue = GlueCatalog(stack.resources, stack.clients, ports.state)
    missing: list[NoSqlError] = []

    def update_tables(tables: Mapping[str, Table]) -> None:
        try:
            glue.update(tables)
        except NoSqlError as error:
            # No fault of the files, and extraction needs neither. The tables follow once it is there.
            missing.append(error)

    try:
        publish(ports, files, update_tables, uploaded_at)
    except ConfigError as error:
        # A new stack still needs its built-in tables, and an upgraded one its new views.
        if tables := read_tables(ports.objects, read_head(ports)):
            update_tables(tables)
        else:
            publish(ports, {}, update_tables)
        return "refused", str(error)
    if missing:
        return "failed", f"the files are in force, but nothing can be queried: {missing[0]}"
    return "accepted", ""
