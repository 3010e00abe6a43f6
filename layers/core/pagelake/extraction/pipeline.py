"""One pipeline, compiled: its conditions and extractors in the order that they run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

from pagelake.config.formats import Pipeline, Use
from pagelake.config.problems import Collector, Place
from pagelake.extraction import kinds
from pagelake.extraction.conditions.condition import Condition, Setting
from pagelake.extraction.extractor import Extractor, Memory, Passage, Result, Scope
from pagelake.extraction.outcome import ExtractionError
from pagelake.extraction.page import Page
from pagelake.schema.locales import load_locale


class Guard(NamedTuple):
    kind: str
    condition: Condition


class Action(NamedTuple):
    kind: str
    extractor: Extractor


@dataclass(frozen=True, slots=True)
class CompiledPipeline:
    steps: Sequence[Guard | Action]
    name: str | None = None

    @property
    def actions(self) -> list[Action]:
        return [step for step in self.steps if isinstance(step, Action)]

    def run(self, page: Page, memory: Memory, results: list[tuple[Extractor, Result]]) -> str | None:
        """Add each extractor's result to `results`. Returns the objection of a condition that stopped it."""
        passages: list[Passage] | None = None
        for step in self.steps:
            try:
                if isinstance(step, Action):
                    result = step.extractor.extract(page, passages, memory)
                    results.append((step.extractor, result))
                    passages = passages if result.passages is None else result.passages
                elif objection := step.condition.objection(page, memory):
                    return self._about(f"condition {step.kind}: {objection}")
            except ExtractionError as error:
                raise ExtractionError(self._about(f"{step.kind}: {error}")) from error
        return None

    def explain(self, page: Page, memory: Memory) -> Iterator[dict[str, Any]]:
        """A report on each condition and each map's fields, up to a condition that stops the page."""
        for step in self.steps:
            if isinstance(step, Guard):
                objection = step.condition.objection(page, memory)
                yield {"condition": step.kind, "passed": not objection, "detail": objection or "passed"}
                if objection:
                    return
            elif explain := getattr(step.extractor, "explain", None):
                yield from explain(page)

    def _about(self, reason: str) -> str:
        return f'pipeline "{self.name}": {reason}' if self.name else reason


class _Entry(NamedTuple):
    is_condition: bool
    use: Use
    path: Place


def compile_pipeline(
    pipeline: Pipeline, scope: Scope, host_conditions: Sequence[Use] = (), host_labels: Sequence[str] = ()
) -> CompiledPipeline:
    """Raises a Problem that holds the faults of every step."""
    scope = replace(scope, locale=pipeline.locale or scope.locale)
    found = Collector()
    if scope.locale:
        with found.within("locale"):
            load_locale(scope.locale)
    steps: list[Guard | Action] = []
    passed: list[Use] = []
    for are_conditions, group in groupby(
        _entries(pipeline, host_conditions), lambda entry: entry.is_condition
    ):
        entries, guards = list(group), []
        passed += [entry.use for entry in entries if are_conditions]
        for _, use, path in entries:
            with found.within(*path):
                if are_conditions:
                    setting = Setting(host_labels, tuple(passed))
                    guards.append(Guard(use.kind, kinds.build(kinds.CONDITIONS, use, setting)))
                else:
                    steps.append(Action(use.kind, kinds.build(kinds.EXTRACTORS, use, scope)))
        steps += sorted(guards, key=lambda guard: guard.condition.needs)
    found.raise_any()
    return CompiledPipeline(steps, pipeline.name)


def _entries(pipeline: Pipeline, host_conditions: Sequence[Use]) -> Iterator[_Entry]:
    for conditions in (host_conditions, pipeline.conditions):
        yield from (_Entry(True, use, ("conditions", number)) for number, use in enumerate(conditions))
    for index, step in enumerate(pipeline.steps):
        for number, use in enumerate(step.params):
            yield _Entry(step.kind == "condition", use, ("steps", index, "params", number))
