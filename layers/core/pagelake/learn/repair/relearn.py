"""Repairs one map, and proves that old pages and new each get the map for their layout."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pagelake.config.config import Config
from pagelake.extraction.engine import Engine
from pagelake.extraction.maps import crawl4ai
from pagelake.extraction.maps.compiled import CompiledMap
from pagelake.extraction.maps.compiler import compile_map
from pagelake.extraction.outcome import Extraction, ExtractionError
from pagelake.extraction.page import Page
from pagelake.learn.host_file import StoredMap
from pagelake.learn.kinds import marker
from pagelake.learn.repair.fields import Finding, Mender, Pair
from pagelake.learn.values import Type, scalars_in
from pagelake.learn.view import View
from pagelake.schema.schema import Schema

MOST_PAGES = 120

History = Iterable[Page]
"""One URL's stored pages, the latest first."""


@dataclass(slots=True)
class Repair:
    schema: str | None
    pages: int = 0
    """How many URLs had both an earlier valid record and a later page."""
    findings: list[Finding] = field(default_factory=list)
    params: dict[str, Any] = field(default_factory=dict)
    """The new `map` and `variants`, if anything is to change."""
    required: Collection[str] = ()
    """The paths of the fields without which the schema rejects a record."""


def relearn(stored: StoredMap, histories: Iterable[History], config: Config) -> Repair:
    layouts = _Layouts(stored, config)
    pairs = _paired(layouts, histories)
    repair = Repair(stored.params.get("schema_id"), len(pairs))
    redesigned = _redesigned(pairs, layouts)
    if not redesigned:
        repair.findings += [Finding("every field", "broken", _NOTHING_LEFT)] if pairs else []
        return repair
    schema = layouts.engine.schema(repair.schema) if repair.schema else None
    mender = Mender(_types(schema) if schema else {})
    main = layouts.written[0]
    prefixes = ["", f"{main['rows']}."] if main.get("rows") else [""]
    repair.required = [prefix + name for prefix in prefixes for name in (schema.required if schema else ())]
    fields = mender.mend(main["fields"], redesigned)
    repair.findings = mender.findings
    if fields and fields != list(main["fields"]):
        untouched = [pair.new for pair in pairs if pair.new not in {each.new for each in redesigned}]
        old = [*(pair.old for pair in pairs if pair.old), *filter(layouts.reads_all_of, untouched)]
        repair.params = layouts.with_new_map(
            {**main, "fields": fields}, old, [pair.new for pair in redesigned]
        )
        if not repair.params:
            repair.findings.append(Finding("every field", "broken", _INSEPARABLE))
    return repair


_NOTHING_LEFT = "the latest pages show none of their earlier values; they may be block or error pages"
_INSEPARABLE = "nothing tells the new layout from the old, so the new map would misread old pages"


class _Layouts:
    """A map and its variants."""

    def __init__(self, stored: StoredMap, config: Config) -> None:
        self._stored, self._config = stored, config
        given = [stored.params["map"], *(stored.params.get("variants") or ())]
        self.written = [crawl4ai.translate(each) if crawl4ai.is_crawl4ai(each) else each for each in given]
        self.engine = self._engine(stored.params)
        self._compiled = [compile_map(each, stored.locale) for each in self.written]

    def view(self, page: Page) -> View:
        return View(page, self._stored.locale)

    def fitting(self, page: Page) -> tuple[int, int]:
        """How many fields the best map finds, and which map that is."""
        found = [_fields_found(each, page) for each in self._compiled]
        fits = [(bool(count and each.when), count) for count, each in zip(found, self._compiled, strict=True)]
        return max(fits)[1], fits.index(max(fits))

    def reads_all_of(self, view: View) -> bool:
        return self.fitting(view.page)[0] > 0 and bool(self.engine.extract(view.page).rows)

    def with_new_map(self, new: dict[str, Any], old: Sequence[View], now: Sequence[View]) -> dict[str, Any]:

        if not all(self._compiled[0].applies_to(view.page) for view in now):
            new = {key: value for key, value in new.items() if key != "when"}
        fenced = []
        for number, written in enumerate(self.written):
            own = [view for view in old if self.fitting(view.page)[1] == number]
            reaches_new = any(self._compiled[number].applies_to(view.page) for view in now)
            when = marker(own, now) if own and reaches_new else None
            fenced.append(
                {"when": when, **{k: v for k, v in written.items() if k != "when"}} if when else written
            )
        own_when = marker(now, old)
        for candidate in [new, *([{**new, "when": own_when}] if own_when else [])]:
            params = {"map": candidate, "variants": fenced}
            if self._keeps_apart(params, old, now):
                return params
        return {}

    def _keeps_apart(self, params: Mapping[str, Any], old: Sequence[View], now: Sequence[View]) -> bool:
        both = self._engine({**self._stored.params, **params})
        alone = self._engine({**self._stored.params, "map": params["map"], "variants": []})
        checks = [(view, self.engine) for view in old] + [(view, alone) for view in now]
        return all(_records(both.extract(v.page)) == _records(engine.extract(v.page)) for v, engine in checks)

    def _engine(self, params: Mapping[str, Any]) -> Engine:
        return Engine.from_file("the map under repair", self._stored.alone(params), self._config)


def _paired(layouts: _Layouts, histories: Iterable[History]) -> list[Pair]:
    pairs: list[Pair] = []
    for history in histories:
        pages = iter(history)
        latest = next(pages, None)
        if latest is None or layouts.engine.extract(latest).status == "skipped":
            continue
        if earlier := _fullest(layouts, pages):
            fields = layouts.written[layouts.fitting(earlier)[1]]["fields"]
            pairs.append(Pair(layouts.view(latest), layouts.view(earlier), fields, False))
        if len(pairs) == MOST_PAGES:
            break
    return pairs


def _fullest(layouts: _Layouts, pages: Iterator[Page]) -> Page | None:
    """The newest of the earlier fetches with the most fields, since the last few may be broken already."""
    best, most = None, 0
    for page in pages:
        if (found := layouts.fitting(page)[0]) > most and layouts.engine.extract(page).rows:
            best, most = page, found
    return best


def _redesigned(pairs: Sequence[Pair], layouts: _Layouts) -> list[Pair]:
    """Without block pages, and without those that an A/B test left as they were. Every other is held out."""
    alive = [pair for pair in pairs if _shows_anything(pair)]
    lost = [
        pair
        for pair in alive
        if pair.old and layouts.fitting(pair.new.page)[0] < layouts.fitting(pair.old.page)[0]
    ]
    when = marker([pair.old for pair in lost if pair.old], [pair.new for pair in lost]) if lost else None
    kept = [pair for pair in alive if when and pair not in lost and pair.new.page.document.select_one(when)]
    chosen = [pair for pair in alive if pair not in kept]
    # Sorted by size of markup, each variety of page falls on both sides.
    chosen.sort(
        key=lambda pair: len({(e.tag, e.attr("class")) for r in pair.new.roots for e in r.select("*")})
    )
    return [
        pair._replace(held_out=number % 2 == 1 or (len(chosen) == 3 and number == 2))
        for number, pair in enumerate(chosen)
    ]


def _shows_anything(pair: Pair) -> bool:
    values = [value for each in pair.old_fields for value in scalars_in(pair.previous(each["name"]))]
    leaves = {str(leaf.value) for leaf in pair.new.leaves}
    return any(str(v) in leaves or next(pair.new.stretches(str(v)), None) for v in values if len(str(v)) > 2)


def _fields_found(compiled: CompiledMap, page: Page) -> int:
    with suppress(ExtractionError):
        return compiled.read(page).fields_found
    return 0


def _records(extraction: Extraction) -> list[dict[str, Any]]:
    return [row.record for row in extraction.rows]


def _types(schema: Schema) -> dict[str, Type]:
    """A field with a transform or a unit is compared as text, since only the schema can read it."""
    return dict(_typed_fields(schema.body))


def _typed_fields(body: Mapping[str, Any]) -> Iterator[tuple[str, Type]]:
    for name, stated in (body.get("properties") or {}).items():
        stated = stated.get("items", stated) if isinstance(stated, dict) else {}
        kinds = stated["type"] if isinstance(stated.get("type"), list) else [stated.get("type")]
        yield from _typed_fields(stated)
        if not any(key.startswith("x-") for key in stated):
            if stated.get("format") == "date":
                yield name, "date"
            yield from ((name, kind) for kind in ("number", "integer") if kind in kinds)
