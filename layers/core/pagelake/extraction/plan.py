"""Runs a page's pipelines, and sums up what they gave as one status and reason."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pagelake.extraction.extractor import Extractor, Memory, Result
from pagelake.extraction.outcome import Extraction, ExtractionError, NeedsModelError, Question, Reject
from pagelake.extraction.page import Page
from pagelake.extraction.pipeline import CompiledPipeline

MAX_REASON_LENGTH = 1000
_NOTHING = "nothing was found to extract"


class NoMemory:
    """For a page on its own: no model has answered, and no page came before."""

    def answer(self, question: Question) -> Any | None:
        return None

    def original_of(self, page: Page, group: str, signature: Sequence[int], threshold: float) -> str | None:
        return None


@dataclass(frozen=True, slots=True)
class Plan:
    """All the pipelines of one host."""

    pipelines: Sequence[CompiledPipeline]
    mapped: bool = True

    def run(self, page: Page, memory: Memory | None = None) -> Extraction:
        """Any exception is taken for a fault of the page, and becomes its reason.

        One pipeline's failure fails the page whole: with the others' rows alone, it would pass for a
        good fetch from which the failed pipeline's records had been removed.
        """
        try:
            return self._run(page, memory or NoMemory())
        except ExtractionError as error:
            return failure(str(error), self.mapped)
        except Exception as error:  # noqa: BLE001 - the per-page boundary
            return failure(f"extraction failed: {type(error).__name__}: {error}", self.mapped)

    def _run(self, page: Page, memory: Memory) -> Extraction:
        extraction = Extraction(mapped=self.mapped)
        results: list[tuple[Extractor, Result]] = []
        objections = []
        for pipeline in self.pipelines:
            try:
                objections.append(pipeline.run(page, memory, results))
            except NeedsModelError as needs:
                extraction.questions += needs.questions
        for _, result in results:
            extraction.rows += result.rows
            extraction.rejects += result.rejects
            extraction.lacks_fields |= result.lacks_fields
            extraction.blanks += [result.blank] if result.blank else []
        if extraction.questions:
            extraction.status, extraction.reason = "failed", "the page needs a model's answer"
        elif not results:
            extraction.status, extraction.reason = "skipped", _reason(objections)
        elif not extraction.rows or extraction.rejects or extraction.lacks_fields:
            _note_unrecognised(extraction, results)
            _explain_shortfall(extraction, [result for _, result in results])
        return extraction


def failure(reason: str, mapped: bool = True) -> Extraction:
    return Extraction("failed", _reason([reason]), mapped=mapped)


def _note_unrecognised(extraction: Extraction, results: Sequence[tuple[Extractor, Result]]) -> None:
    """Finding nothing at all is no proof that the records are gone. With required fields, it is a reject."""
    for extractor, result in results:
        if not result.lacks_fields or result.rows or result.rejects or result.truly_empty:
            continue
        extraction.unrecognised += [schema.name for schema in extractor.schemas] or [None]
        for schema in extractor.schemas:
            if schema.required and not schema.builtin and not extraction.rows:
                error = f"{', '.join(schema.required)}: required, but {result.reason or _NOTHING}"
                extraction.rejects.append(Reject({}, [_reason([error])], schema.name))


def _explain_shortfall(extraction: Extraction, results: Sequence[Result]) -> None:
    lost = [reject for reject in extraction.rejects if not reject.kept]
    if extraction.rows and extraction.rejects:
        count = len(lost)
        what = f"{count} record{'s' * (count > 1)} rejected" if lost else "a value was left out"
        extraction.reason = _reason([f"{what}: {'; '.join((lost or extraction.rejects)[0].errors[:3])}"])
    elif lost:
        extraction.status, extraction.reason = "rejected", _reason(lost[0].errors[:3])
    elif not extraction.rows:
        extraction.reason = _reason([result.reason for result in results]) or _NOTHING


def _reason(parts: Sequence[str | None]) -> str:
    reason = "; ".join(dict.fromkeys(filter(None, parts)))
    # Reasons quote pages and exceptions, and must still be storable text.
    return reason[:MAX_REASON_LENGTH].encode(errors="replace").decode()
