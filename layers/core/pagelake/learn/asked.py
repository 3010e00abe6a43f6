"""From samples with no examples to a map for each kind of page, written by Claude."""

from collections.abc import Sequence
from dataclasses import replace

from pagelake.extraction.asking.authoring import NO_RECORD, Brief, write_map
from pagelake.extraction.asking.pages import refuse_block_page
from pagelake.extraction.asking.params import Target
from pagelake.extraction.asking.questions import Lookup
from pagelake.extraction.outcome import ExtractionError
from pagelake.learn.drafts import Lesson, add_draft
from pagelake.learn.kinds import Kind, kinds_of
from pagelake.learn.samples import Sample

_MOST_FAULTS = 5


def ask_drafts(
    samples: Sequence[Sample], brief: Brief, ask: Lookup, name: str | None = None, *, fenced: bool = False
) -> Lesson:
    """`name`, and the brief's schema if it has one, go to the first kind of page that gets a map."""
    lesson = Lesson()
    kinds = kinds_of([sample for sample in samples if _is_real(sample, lesson)])
    for kind in kinds:
        own = replace(brief, target=Target(None, brief.target.locale)) if lesson.drafts else brief
        if data_map := _map_for(kind, own, ask, lesson):
            add_draft(lesson, data_map, kind, kinds, name, fenced)
    return lesson


def _map_for(kind: Kind, brief: Brief, ask: Lookup, lesson: Lesson) -> dict[str, object] | None:
    pages = [sample.view.page for sample in kind.samples]
    authored = write_map(brief, pages, ask)
    faults = "; ".join(authored.faults[:_MOST_FAULTS])
    if not authored.map:
        lesson.notes.append(f"not learned: {pages[0].url}: {faults or NO_RECORD}")
        return None
    lesson.notes += [f"check the map: {faults}"] if faults else []
    if brief.target.schema:
        missing = frozenset.intersection(*(fit.gaps for fit in authored.fits.values()))
        lesson.notes += [
            f"not learned: {field}: the model finds it on no sample" for field in sorted(missing)
        ]
    if len(authored.fits) == 1:
        lesson.notes.append(
            f"check the map: it was proved only on {pages[min(authored.fits)].url}; give more URLs"
        )
    return authored.map


def _is_real(sample: Sample, lesson: Lesson) -> bool:
    try:
        refuse_block_page(sample.view.page)
    except ExtractionError as error:
        lesson.notes.append(f"not learned: {sample.view.page.url} is {error}")
        return False
    return True
