"""What `parse` prints for a page: a JSON line for each record, or one that says why there is none."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import orjson

from pagelake import html
from pagelake.cli.page_list import ListLine
from pagelake.errors import PagelakeError, UsageError
from pagelake.extraction.engine import Engine
from pagelake.extraction.outcome import Extraction, ExtractionError
from pagelake.extraction.page import Page
from pagelake.extraction.plan import failure
from pagelake.isolation import untimed
from pagelake.local.on_the_spot import OnTheSpot
from pagelake.raw.capture import Capture
from pagelake.raw.screening import media_type, screen
from pagelake.urls import host_of

if TYPE_CHECKING:
    from pagelake.local.sqlite import SqliteState


class Report(NamedTuple):
    status: str
    lines: bytes = b""
    notes: str = ""
    """For standard error."""
    error: PagelakeError | None = None


class ListMemory(OnTheSpot):
    """Makes the pages of a list one job. In a file, so that it outlives a crashed process."""

    @cached_property
    def _state(self) -> SqliteState:
        from pagelake.local.sqlite import SqliteState

        assert self.folder
        return SqliteState(self.folder / "duplicates.db")

    def original_of(self, page: Page, group: str, signature: Sequence[int], threshold: float) -> str | None:
        from pagelake.extract.duplicates import Contest

        return Contest(self._state, group, threshold).enter(page.url, signature)


@dataclass
class Reporter:
    engine: Engine
    memory: OnTheSpot
    explains: bool = False
    labels: Sequence[str] = ()
    context: Mapping[str, Any] = field(default_factory=dict)
    content_type: str | None = None

    def of_line(self, line: ListLine) -> Report:
        try:
            page = line.page(self.content_type)
        except UsageError as error:
            return self.of_lost_line(line, str(error))
        return self.of_page(page, _heading(line))

    def of_page(self, page: Page, heading: dict[str, Any] | None = None) -> Report:
        page.labels, page.context = [*self.labels, *page.labels], {**self.context, **page.context}
        try:
            plan = self.engine.plan(host_of(page.url))
            extraction = _screened_out(page) or self.memory.run(plan, page, untimed)
        except PagelakeError as error:
            return Report("failed", error=error)
        explanation = list(self._explain(page)) if self.explains else None
        return self.of_extraction(heading or _page_heading(page), extraction, explanation)

    def of_lost_line(self, line: ListLine, reason: str) -> Report:
        return self.of_extraction(_heading(line), failure(reason))

    def of_lost_page(self, page: Page, reason: str) -> Report:
        return self.of_extraction(_page_heading(page), failure(reason))

    def of_extraction(
        self, heading: dict[str, Any], extraction: Extraction, explanation: list[dict[str, Any]] | None = None
    ) -> Report:
        lines = list(_lines(heading, extraction))
        if explanation is not None:
            lines[0]["explain"] = explanation
        notes = _readable(heading["url"], explanation) if explanation else ""
        return Report(extraction.status, _json_lines(lines), notes)

    def _explain(self, page: Page) -> Iterator[dict[str, Any]]:
        for pipeline in self.engine.plan(host_of(page.url)).pipelines:
            # What stops a map is the page's reason already.
            with suppress(ExtractionError, ValueError):
                yield from pipeline.explain(page, self.memory)


def _screened_out(page: Page) -> Extraction | None:
    """What a job makes of a block page, an empty one or a PDF. Text and XML can be tried all the same."""
    capture = Capture(
        page.url, "", 0, http_status=200, headers={"content-type": page.content_type}, body=page.body
    )
    screen(capture)
    is_text = media_type(page.content_type).startswith("text/") or html.is_xml_type(page.content_type)
    if capture.outcome == "fetched" or (capture.outcome == "skipped" and is_text):
        return None
    return Extraction(capture.outcome, capture.reason)


def _lines(heading: dict[str, Any], extraction: Extraction) -> Iterator[dict[str, Any]]:
    ok = heading | {"status": "ok", "record": None, "extractor": None, "schema": None}
    for row in extraction.rows:
        line = ok.copy()  # twice as quick as building one, over a listing's rows
        line["record"], line["extractor"], line["schema"] = row.record, row.extractor, row.schema
        if row.errors:
            line["errors"] = row.errors
        yield line
    lost = [reject for reject in extraction.rejects if not reject.kept]
    for reject in lost:
        details = {"errors": reject.errors, "found": reject.record, "schema": reject.schema}
        yield heading | {"status": "rejected", "reason": "; ".join(reject.errors), **details}
    for blank in [] if extraction.rows or lost else extraction.blanks:
        yield heading | {"status": "ok", "record": blank, "reason": extraction.reason, "schema": None}
    if not extraction.rows and not lost and not extraction.blanks:
        yield heading | {"status": extraction.status, "reason": extraction.reason}


def _json_lines(lines: Sequence[dict[str, Any]]) -> bytes:
    try:
        data = b"".join([orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE) for line in lines])
    except orjson.JSONEncodeError:  # an id may be any JSON, such as an integer past 64 bits
        return "".join(json.dumps(line) + "\n" for line in lines).encode()
    # JSON allows these raw, but readers such as str.splitlines would end the line at them.
    for separator in "" if data.isascii() else "\x85\u2028\u2029":
        data = data.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return data


def _heading(line: ListLine) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    with suppress(UsageError):
        fields = line.fields()
    return {"id": fields.get("id"), "url": fields.get("url")}


def _page_heading(page: Page) -> dict[str, Any]:
    url = page.page_url or page.url
    return {"url": url} if url == page.url else {"url": url, "final_url": page.url}


def _readable(url: str, explanation: Sequence[dict[str, Any]]) -> str:
    lines = [url]
    for report in explanation:
        name = report.get("field") or f"condition {report['condition']}"
        value = (
            ""
            if report.get("value") is None
            else f" = {json.dumps(report['value'], ensure_ascii=False):.100}"
        )
        sign = "+" if report.get("found", report.get("passed")) else "-"
        lines.append(f"  {sign} {name}{value}  ({report['detail']})")
    return "\n".join(lines) + "\n"
