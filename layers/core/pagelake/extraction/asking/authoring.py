"""The dialogue in which Claude writes a map, and corrects it until it holds on several pages.

It is a pure function of the pages and the answers so far, so any worker can replay it to the next question.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import Field, ValidationError

from pagelake import html
from pagelake.config.problems import problems_of
from pagelake.config.strict import Strict
from pagelake.extraction.asking import proposals, wanted
from pagelake.extraction.asking.distil import NOTATION, Distiller, distil
from pagelake.extraction.asking.params import Target
from pagelake.extraction.asking.proof import Fit, faults_of_map, fit_of, is_constant
from pagelake.extraction.asking.proposals import Proposal
from pagelake.extraction.asking.questions import (
    Lookup,
    Purpose,
    Reply,
    answers_to,
    claude_question,
    quoted_page,
)
from pagelake.extraction.maps.compiler import compile_map
from pagelake.extraction.page import Page

INSTRUCTIONS = (
    "Write selectors that extract records from every page of a site that is laid out like those shown. They"
    " will run on pages that you have not seen, so rely on what the template fixes: meaningful ids, classes"
    " and attributes, and the labels beside values. Do not rely on a page's own values, or on generated class"
    " names. Take the page's main subject, not related items, advertisements or a struck-out price. If the"
    " pages do not show a field, leave it out rather than select something like it."
)
FIRST_SHOWN = 2
NO_RECORD = "the model finds no such record on pages laid out like this"


class UsageLimits(Strict):
    """For one generation, with its corrections. Once one is reached, no further correction is asked for."""

    request_limit: int | None = Field(None, ge=1)
    input_tokens_limit: int | None = Field(None, ge=1)
    output_tokens_limit: int | None = Field(None, ge=1)
    total_tokens_limit: int | None = Field(None, ge=1)

    def reached(self, replies: Sequence[Reply]) -> str | None:
        taken, given = sum(r.input_tokens for r in replies), sum(r.output_tokens for r in replies)
        used = zip(type(self).model_fields, (len(replies), taken, given, taken + given), strict=True)
        return next((name for name, count in used if count >= (getattr(self, name) or float("inf"))), None)


@dataclass(frozen=True, slots=True)
class Brief:
    purpose: Purpose
    target: Target
    instructions: str = INSTRUCTIONS
    additional_instructions: str | None = None
    scope: html.Selector | None = None
    distiller: Distiller = "skeleton"
    retries: int = 3
    limits: UsageLimits = field(default_factory=UsageLimits.model_construct)
    model: str | None = None
    extra_args: Mapping[str, Any] = field(default_factory=dict)

    def region(self, page: Page) -> html.Node | None:
        found = self.scope.first(page.document) if self.scope else page.document
        return found if isinstance(found, html.Node) else None

    @property
    def system(self) -> str:
        schema = self.target.schema
        goal = (
            f"Each record follows this JSON Schema:\n{wanted.shown(schema)}"
            if schema
            else "Choose the fields yourself, with names in snake_case. Unless told what is wanted, take all"
            " that the page says about its main subject, or about each item if it is a listing."
        )
        parts = (self.instructions, goal, self.additional_instructions, NOTATION, proposals.FORM)
        return "\n\n".join(filter(None, parts))


class Authored(NamedTuple):
    map: dict[str, Any] | None
    fits: Mapping[int, Fit]
    """For each page that the map holds on, by its index."""
    shown: Sequence[int]
    """The indexes of the pages that the model saw."""
    without_record: Sequence[int]
    faults: Sequence[str]
    """Why there is no map, or what is still wrong with it."""


def write_map(brief: Brief, pages: Sequence[Page], lookup: Lookup) -> Authored:
    """The first pages are shown and the rest held back as a test. Raises NeedsModelError."""
    shown = list(range(min(FIRST_SHOWN, len(pages))))
    turns, replies = [_pages_text(brief, pages, shown, 0)], list[Reply]()
    best: Authored | None = None
    while True:
        question = claude_question(
            brief.purpose, brief.system, turns, proposals.ANSWER, brief.model, brief.extra_args
        )
        replies.append(reply := Reply.of(answers_to([question], lookup)[0]))
        attempt, failing = _judged(brief, pages, shown, reply)
        if attempt.map and (best is None or len(attempt.fits) >= len(best.fits)):
            best = attempt
        if not attempt.faults or reply.failure or len(replies) > brief.retries:
            return best or attempt
        if limit := brief.limits.reached(replies):
            return best or attempt._replace(faults=[f"usage_limits.{limit} was reached", *attempt.faults])
        more = [index for index in failing if index not in shown][:1]
        report = quoted_page("\n".join(attempt.faults), "results")
        correction = f"Your selectors were run, and failed. Give the whole answer again, corrected.\n{report}"
        turns += [
            reply.text.strip() or "{}",
            f"{correction}\n{_pages_text(brief, pages, more, len(shown))}".strip(),
        ]
        shown = [*shown, *more]


def _pages_text(brief: Brief, pages: Sequence[Page], indexes: Sequence[int], earlier: int) -> str:
    texts = (
        distil(brief.region(pages[index]) or pages[index].document, brief.distiller) for index in indexes
    )
    return "\n".join(quoted_page(text, str(number)) for number, text in enumerate(texts, earlier + 1))


def _judged(
    brief: Brief, pages: Sequence[Page], shown: Sequence[int], reply: Reply
) -> tuple[Authored, list[int]]:
    """Also the pages that it fails on. A map is given only if it can be used, for some pages at least."""
    try:
        proposal = Proposal.model_validate(reply.data())
        absent = [index for number, index in enumerate(shown, 1) if number in proposal.pages_without_record]
        if not proposal.fields or len(absent) == len(shown):
            return Authored(None, {}, shown, shown, []), []
        scope, target = brief.scope.expression if brief.scope else None, brief.target
        compiled = compile_map(proposal.as_map(scope, typed=False), target.locale)
        data_map = proposal.as_map(scope, typed=target.schema is None)
    except ValueError as error:
        return Authored(None, {}, shown, [], _worded(error)), []
    tried = [index for index in dict.fromkeys([*shown, *range(len(pages))]) if index not in absent]
    fits = {index: fit_of(compiled, target, pages[index]) for index in tried}
    wrong = list(faults_of_map(proposal, target, list(fits.values())))
    if is_constant(list(fits.values()), [pages[index] for index in tried]):
        wrong.append("every page gives the same record, so it is not the page's own")
    wrong += [
        f"page {shown.index(index) + 1} has no record, you say, yet the selectors give one"
        for index in absent
        if fit_of(compiled, target, pages[index]).holds
    ]
    failing = [index for index, fit in fits.items() if fit.errors]
    lacking = [f"{_name(index, shown)}: {error}" for index in failing for error in fits[index].errors]
    holding = {index: fit for index, fit in fits.items() if fit.holds}
    is_usable = not wrong and tried[0] in holding and len(holding) >= min(2, len(tried))
    faults = list(dict.fromkeys([*wrong, *lacking]))
    return Authored(data_map if is_usable else None, holding, shown, absent, faults), failing


def _name(index: int, shown: Sequence[int]) -> str:
    return f"page {shown.index(index) + 1}" if index in shown else "another page"


def _worded(error: ValueError) -> list[str]:
    if isinstance(error, ValidationError):
        return [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:10]]
    return [problem.message for problem in problems_of(error)[:10]]
