"""From samples to a map and a schema for each kind of page."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pagelake import urls
from pagelake.extraction.maps.compiler import compile_map
from pagelake.extraction.outcome import ExtractionError
from pagelake.learn.host_file import Draft
from pagelake.learn.kinds import Kind, kinds_of, marker, path_patterns
from pagelake.learn.learner import learn_fields
from pagelake.learn.rules import Case
from pagelake.learn.samples import ROWS, Sample
from pagelake.learn.starter import starter_schema


@dataclass(slots=True)
class Lesson:
    drafts: list[Draft] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What could not be learned, and what a person should check."""


def learn_drafts(
    samples: Sequence[Sample], name: str | None = None, *, typed_in: bool = False, fenced: bool = False
) -> Lesson:
    """`name` names the first kind. With `typed_in`, examples give only some of a list's items, and a page
    like no other is meant as a kind of its own. `fenced` limits even a lone kind to URLs like its own."""
    lesson, kinds = Lesson(), kinds_of(samples)
    unknown = [kind for kind in kinds if not kind.labelled]
    kinds = [kind for kind in kinds if kind.labelled or typed_in]
    for kind in (kind for kind in kinds if kind.labelled):
        cases = [Case(sample.view, sample.record) for sample in kind.labelled]
        learned = learn_fields(cases, [sample.view for sample in kind.unlabelled], typed_in)
        is_rows = kind.labelled[0].is_rows
        for template, notes in (("not learned: {}: {}", learned.failures), ("check {}: {}", learned.doubts)):
            prefix = f"{ROWS}." if is_rows else ""
            lesson.notes += [template.format(path.removeprefix(prefix), text) for path, text in notes.items()]
        if learned.fields:
            has_rows = is_rows and any(each["name"] == ROWS for each in learned.fields)
            data_map = {**({"rows": ROWS} if has_rows else {}), "fields": learned.fields}
            add_draft(lesson, data_map, kind, kinds, name, fenced)
    for kind in unknown if typed_in else ():
        lesson.notes.append(
            f"not learned: {kind.samples[0].view.page.url} is another kind of page, with no example"
        )
    return lesson


def add_draft(
    lesson: Lesson,
    data_map: dict[str, Any],
    kind: Kind,
    kinds: Sequence[Kind],
    name: str | None,
    fenced: bool,
) -> None:
    own_name = name if name and not lesson.drafts else _name_of(kind, "rows" in data_map, lesson.drafts)
    draft = Draft(own_name, data_map)
    draft.schema = starter_schema(draft.map, _records(draft, kind))
    if len(kinds) > 1 or fenced:
        _fence(draft, kind, [other for other in kinds if other is not kind], lesson)
    lesson.drafts.append(draft)


def _records(draft: Draft, kind: Kind) -> list[dict[str, object]]:
    compiled, records = compile_map(draft.map), []
    for sample in kind.samples:
        with suppress(ExtractionError):
            records += compiled.records(sample.view.page)
    return records


def _fence(draft: Draft, kind: Kind, others: Sequence[Kind], lesson: Lesson) -> None:
    draft.paths = path_patterns(kind, others)
    if draft.paths:
        return
    own, foreign = [each.view for each in kind.samples], [s.view for other in others for s in other.samples]
    if when := marker(own, foreign):
        draft.map = {"when": when, **draft.map}
    else:
        lesson.notes.append(
            f"check {draft.name}: neither its URLs nor its markup set it apart from other kinds"
        )


def _name_of(kind: Kind, has_rows: bool, taken: Sequence[Draft]) -> str:
    """Such as shop_example_products, from the host and the first folder of the path."""
    url = kind.samples[0].view.page.url
    folders = urls.path_of(url).split("/")[1:-1]
    host = urls.site_of(urls.host_of(url))
    words = [host if host[:1].isalpha() else "site", *folders[:1], "items" if has_rows else "page"]
    name = re.sub(r"[^a-z0-9]+", "_", " ".join(words).lower())[-100:].lstrip("_0123456789")
    return f"{name}_{len(taken) + 1}" if any(draft.name == name for draft in taken) else name
