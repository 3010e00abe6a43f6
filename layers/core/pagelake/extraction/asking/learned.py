"""The `learned` extractor: the maps learned so far, and a new one from Claude only when none fits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from pagelake import html
from pagelake.config.problems import Problem, within
from pagelake.extraction.asking import llm
from pagelake.extraction.asking.authoring import (
    INSTRUCTIONS,
    NO_RECORD,
    Authored,
    Brief,
    UsageLimits,
    write_map,
)
from pagelake.extraction.asking.distil import Distiller
from pagelake.extraction.asking.pages import Layout, layout_of, refuse_block_page
from pagelake.extraction.asking.params import RecordParams, Target
from pagelake.extraction.asking.proof import Fit, fit_of
from pagelake.extraction.asking.questions import SHELF, Lookup, digest
from pagelake.extraction.asking.shelf import Failure, Shelf, Variant
from pagelake.extraction.extractor import Extractor, Memory, Passage, Result, Scope
from pagelake.extraction.outcome import NeedsModelError, Question, Reject
from pagelake.extraction.page import Page
from pagelake.urls import host_of, site_of

_MAX_REASON = 400
_UTF_8 = "text/html; charset=utf-8"
_DOUBT = "not found, though the learned map has found it on other pages; the layout may have changed"


def _fallback(value: Any) -> Any:
    if value is True or value == "llm":
        return {}
    if isinstance(value, dict) and value.get("kind") == "llm" and value.keys() <= {"kind", "params"}:
        return value.get("params") or {}
    if isinstance(value, str):
        raise ValueError("expected llm, or the params of an llm step")
    return None if value is False else value


class Params(RecordParams):
    scope: str | None = None
    """A CSS selector or XPath. Only its first match is shown to the model and read."""
    cache_tag: str | None = None
    """Names a kind of page, so that its maps are kept apart from those of other kinds."""
    kvs_cache_key: str = "AI-SELECTORS"
    """Names the whole cache. A new name starts afresh."""
    persistence: bool = True
    """With false, each job learns its own maps."""
    max_variants: int = Field(5, ge=1, le=10)
    """The most maps for one host, schema, scope and tag."""
    retries: int = Field(3, ge=0, le=10)
    """How often the model may correct a map."""
    instructions: str = INSTRUCTIONS
    additional_instructions: str | None = None
    distiller: Distiller = "skeleton"
    """`clean` keeps all text, attributes and list items, at several times the tokens."""
    usage_limits: UsageLimits = Field(default_factory=UsageLimits.model_construct)
    fallback: Annotated[
        llm.Params | None, BeforeValidator(_fallback, json_schema_input_type=bool | str | llm.Params | None)
    ] = None
    """`llm`, or an llm step's params: Claude reads the pages that no map can be learned for."""

    @model_validator(mode="after")
    def _says_what_is_wanted(self) -> Self:
        if not self.schema_id and self.inline_schema is None:
            raise Problem('missing key "schema_id"; to have a schema written too, use `pagelake learn URL`')
        if self.fallback and (self.fallback.schema_id or self.fallback.inline_schema is not None):
            raise Problem("fills the step's own schema, and takes no other", ("fallback",))
        return self


class Miss(NamedTuple):
    """A page that the model should see."""

    page: Page
    layout: Layout
    doubted: int | None = None
    """The variant that gives its record, but with a field missing."""


@dataclass(frozen=True, slots=True)
class Lesson(Question):
    """A miss on the shelf that `body` names. Its answer is a change to the shelf, made by `learner.study`."""

    learner: Learned
    miss: Miss


class Learned:
    def __init__(self, params: Params, target: Target) -> None:
        assert target.schema
        self._params, self._target = params, target
        self.schemas = target.tables
        with within("scope"):
            scope = html.Selector(params.scope) if params.scope else None
            if scope and scope.gives_text:
                raise ValueError("must select an element")
        self._brief = Brief(
            "learned",
            target,
            params.instructions,
            params.additional_instructions,
            scope,
            params.distiller,
            params.retries,
            params.usage_limits,
            params.model_name,
            params.extra_args,
        )
        self._fallback = params.fallback and llm.LlmExtractor(_inheriting(params.fallback, params), target)
        self._name = [target.schema.name, digest(target.schema.body), params.scope, params.cache_tag]
        self._terms = digest([params.model_dump(exclude={"fallback", "max_variants"}), target.locale])[:12]

    def extract(self, page: Page, passages: Sequence[Passage] | None, memory: Memory) -> Result:
        refuse_block_page(page)
        question = self._shelf_question(page)
        verdict = self.verdict(page, memory.answer(question) or Shelf())
        if isinstance(verdict, Miss):
            raise NeedsModelError(Lesson(question.kind, question.body, self, verdict))
        if verdict.rows or not self._fallback or not (region := self._brief.region(page)):
            return verdict
        if self._brief.scope is None:
            return self._fallback.extract(page, passages, memory)
        part = Page(html.base_url(page.document, page.url), region.html.encode(errors="replace"), _UTF_8)
        return self._fallback.read(self._fallback.text_of(part, None), page, memory)

    def verdict(self, page: Page, shelf: Shelf) -> Result | Miss:
        """Of the maps that hold, the first that finds the most fields decides."""
        fits: dict[int, Fit] = {}
        for number, variant in enumerate(shelf.variants):
            fit = fit_of(variant.compiled(self._target.locale), self._target, page)
            if fit.holds and not fit.gaps:
                return fit.result
            if fit.holds:
                fits[number] = fit
        if (region := self._brief.region(page)) is None:
            return Result(lacks_fields=True, reason=f"scope {self._params.scope} matches nothing")
        layout = layout_of(region)
        if fits:
            return self._with_gaps(Miss(page, layout), fits, shelf)
        reason = shelf.why_not(layout, page.job_id, self._terms)
        if not reason and len(shelf.variants) >= self._params.max_variants:
            reason = (
                f"none of the {len(shelf.variants)} learned maps fits; raise max_variants, or use cache_tag"
            )
        return (
            Result(lacks_fields=True, reason=f"no map was learned: {reason}")
            if reason
            else Miss(page, layout)
        )

    def study(self, misses: Sequence[Miss], shelf: Shelf, lookup: Lookup) -> None:
        """Add to the shelf what the model makes of these pages. The first is then no miss any more, or is
        one review nearer to that. Raises NeedsModelError, and changes nothing, until the dialogue is over."""
        authored = write_map(self._brief, [miss.page for miss in misses], lookup)
        first = misses[0]
        if first.doubted is not None:
            shelf.reviews[first.page.job_id] = shelf.reviews.get(first.page.job_id, 0) + 1
        self._shelve(authored, misses, shelf)
        for index in dict.fromkeys([0, *authored.without_record]):
            miss = misses[index]
            has_no_map = miss.doubted is None and not (authored.map and index in authored.fits)
            if has_no_map or index in authored.without_record:
                reason = NO_RECORD if index in authored.without_record else "; ".join(authored.faults[:3])
                shelf.add_failure(Failure(miss.layout, reason[:_MAX_REASON], miss.page.job_id, self._terms))

    def _with_gaps(self, miss: Miss, fits: dict[int, Fit], shelf: Shelf) -> Result | Miss:
        number, fit = min(fits.items(), key=lambda each: len(each[1].gaps))
        if any(
            fit.gaps <= f.gaps and shelf.variants[n].explains(f.gaps, miss.layout) for n, f in fits.items()
        ):
            return fit.result
        # A map with few required fields also finds a record on the page about the company.
        if shelf.why_not(miss.layout, miss.page.job_id, self._terms) == NO_RECORD:
            return Result(lacks_fields=True, reason=f"no map was learned: {NO_RECORD}")
        if shelf.may_review(miss.page.job_id):
            return miss._replace(doubted=number)
        if errors := [f"{name}: {_DOUBT}" for name in sorted(fit.gaps & shelf.variants[number].filled)]:
            row = fit.result.rows[0]
            row.errors = [*row.errors, *errors]
            fit.result.rejects.append(Reject(row.record, errors, row.schema, kept=True))
        return fit.result

    def _shelve(self, authored: Authored, misses: Sequence[Miss], shelf: Shelf) -> None:
        """A map that finds no more than the doubted one confirms that the fields are not there."""
        if not authored.map:
            return
        variant = next((each for each in shelf.variants if each.map == authored.map), None)
        if variant is None and (doubted := misses[0].doubted) is not None:
            old = shelf.variants[doubted].compiled(self._target.locale)
            before = {index: fit_of(old, self._target, misses[index].page) for index in authored.fits}
            if all(
                before[index].holds and before[index].gaps <= fit.gaps for index, fit in authored.fits.items()
            ):
                variant = shelf.variants[doubted]
        if variant is None:
            if len(shelf.variants) >= self._params.max_variants:
                return
            assert self._target.schema
            names = frozenset(column.name for column in self._target.schema.columns)
            missing = frozenset.intersection(*(fit.gaps for fit in authored.fits.values()))
            shelf.variants.append(variant := Variant(authored.map, names - missing))
        for index, fit in authored.fits.items():
            if index in authored.shown or not fit.gaps:
                variant.excuse(fit.gaps, misses[index].layout)

    def _shelf_question(self, page: Page) -> Question:
        params = self._params
        name = [*self._name, params.kvs_cache_key, None if params.persistence else page.job_id]
        return Question(
            SHELF, {"host": site_of(host_of(page.url)), "name": name, "schema_id": params.schema_id}
        )


def build(params: Params, scope: Scope) -> Extractor:
    return Learned(params, Target.of(params, scope))


def _inheriting(fallback: llm.Params, params: Params) -> llm.Params:
    inherited = {
        "model": fallback.model_name or params.model_name,
        "instruction": fallback.instruction or params.additional_instructions,
    }
    return fallback.model_copy(update=inherited)
