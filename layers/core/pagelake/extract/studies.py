"""Turns a shelf's misses, from any number of workers, into one dialogue with the model.

The first worker to miss stores which pages are the samples: that record is the lease. The dialogue is a
function of those pages, so every other worker arrives at the same question, which is then asked once, and
any of them can finish the study. Nothing waits for a worker that has died.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from pagelake.errors import MissingObjectError
from pagelake.extract.pages import page_of
from pagelake.extraction.asking.learned import Learned, Lesson, Miss
from pagelake.extraction.asking.pages import likeness, packed, unpacked
from pagelake.extraction.outcome import NeedsModelError, Question
from pagelake.model.answers import read_answer
from pagelake.model.shelves import StoredShelf
from pagelake.ports import Ports
from pagelake.raw.capture import Address
from pagelake.raw.reader import read_capture

MOST_SAMPLES = 8
ENOUGH_SAMPLES = 3
GATHERING_SECONDS = 30
"""How long a study waits for enough samples, while its job may still bring some."""
_ALIKE = 0.55
"""Pages of one template tend to share two thirds of their markup, and those of two under a third."""


class Next(NamedTuple):
    """What the pages wait for. With neither, the shelf has changed, and they are extracted again at once."""

    questions: Sequence[Question] = ()
    more_samples: bool = False


def advance(
    ports: Ports, missed: Sequence[tuple[Address, Lesson]], more_may_come: Callable[[], bool]
) -> Next:
    """`missed` are of one shelf."""
    lesson = missed[0][1]
    stored = StoredShelf.load(ports, Question(lesson.kind, lesson.body))
    if not stored.study or stored.study["gathering"]:
        # The shelf may have grown since these pages missed it.
        if not stored.study and not isinstance(lesson.learner.verdict(lesson.miss.page, stored.shelf), Miss):
            return Next()
        if _gather(ports, stored, missed, more_may_come) and not stored.save(ports):
            return Next()
    assert stored.study
    if stored.study["gathering"]:
        return Next(more_samples=True)
    try:
        if misses := _samples(ports, stored, lesson.learner):
            lesson.learner.study(misses, stored.shelf, partial(read_answer, ports.objects))
    except NeedsModelError as needs:
        return Next(needs.questions)
    stored.study = None
    if stored.save(ports):
        stored.publish(ports)
    return Next()


def _gather(
    ports: Ports,
    stored: StoredShelf,
    missed: Sequence[tuple[Address, Lesson]],
    more_may_come: Callable[[], bool],
) -> bool:
    """Add the pages that are most like the study's first. Returns whether anything changed."""
    first = missed[0][1].miss
    begun: dict[str, Any] = {
        "samples": [],
        "layout": packed(first.layout),
        "doubted": first.doubted,
        "since": ports.now(),
    }
    study = dict(stored.study or begun)
    layout = unpacked(study["layout"])
    scored = [(likeness(layout, each.miss.layout), address, each.miss) for address, each in missed]
    alike = [
        tuple(address)
        for score, address, miss in sorted(scored, key=lambda each: -each[0])
        if score >= _ALIKE and miss.doubted == study["doubted"]
    ]
    samples = dict.fromkeys([*map(tuple, study["samples"]), *alike])
    study["samples"] = [list(address) for address in samples][:MOST_SAMPLES]
    is_early = ports.now() - study["since"] < GATHERING_SECONDS
    study["gathering"] = len(samples) < ENOUGH_SAMPLES and is_early and more_may_come()
    changed, stored.study = study != stored.study, study
    return changed


def _samples(ports: Ports, stored: StoredShelf, learner: Learned) -> list[Miss]:
    assert stored.study
    verdicts = []
    for address in stored.study["samples"]:
        # Retention may have deleted it, if the study's job was abandoned.
        with suppress(MissingObjectError):
            verdicts.append(
                learner.verdict(page_of(read_capture(ports.objects, Address(*address))), stored.shelf)
            )
    return [verdict for verdict in verdicts if isinstance(verdict, Miss)]
