"""Deletes table files that no query can need any more."""

from collections.abc import Callable

from pagelake.maintain.inventory import Inventory
from pagelake.ports import Ports
from pagelake.tables.segments import ABANDONED_SECONDS, PAGES, retire

GRACE_SECONDS = 3600
"""Twice the time that Athena gives a query by default."""


def delete_unused(ports: Ports, inventory: Inventory, unread: Callable[[], bool]) -> int:
    """Returns the number of files that must wait. `unread` is true only if no query is running."""
    objects, now, idle, waiting = ports.objects, ports.now(), unread(), 0
    for note in inventory.retirements:
        files = [file for segment in note.segments for file in inventory.files[segment].values()]
        rows = [file.key for file in files if file.table != PAGES]
        if not idle and now - note.since < GRACE_SECONDS:
            waiting += len(files)
            continue
        objects.delete([file.key for file in files if file.table == PAGES])
        if idle or note.withdrawn or not ports.remote:
            objects.delete(rows)
        else:
            # Athena knows nothing of retirement. A query that has just read `pages` may yet list the rows.
            retire(objects, note.segments, ports.now(), withdrawn=True)
            waiting += len(rows)
        objects.delete([note.key])
    files = [file for segment in inventory.uncommitted for file in inventory.files[segment].values()]
    objects.delete([file.key for file in files if now - file.modified > ABANDONED_SECONDS])
    return waiting
