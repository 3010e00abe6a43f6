"""Which runs are worth merging."""

from collections.abc import Sequence

from pagelake.maintain.inventory import Run

MANY_NEW = 50
PATIENCE_SECONDS = 3600
"""Fewer new segments than MANY_NEW wait this long for company."""
SMALL_BYTES = 2**20


def everything(runs: Sequence[Run]) -> list[Run]:
    """All the runs, unless they are merged already, in the order to take them if only some fit."""
    # New ones by age, so that the fetches of one day meet; the others smallest first, to be rewritten least.
    ordered = sorted(runs, key=lambda run: (not run.is_new, 0 if run.is_new else run.size, run.segments[0]))
    return ordered if len(runs) > 1 or any(run.is_new for run in runs) else []


def worthwhile(runs: Sequence[Run], now: float) -> list[Run]:
    """A run is merged only with half its size in others, so a row is rewritten only a few times in all."""
    new = [run for run in runs if run.is_new]
    if len(new) < MANY_NEW and all(now - run.segments[0].began < PATIENCE_SECONDS for run in new):
        new = []
    merged = sorted((run for run in runs if not run.is_new), key=lambda run: run.size)
    taken, smaller = 0, sum(run.size for run in new)
    for number, run in enumerate(merged, 1):
        if run.size <= max(2 * smaller, SMALL_BYTES):
            taken = number
        smaller += run.size
    return everything(new + merged[:taken])
