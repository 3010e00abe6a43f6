"""The `llm` extractor: Claude reads each page, in pieces if it is long."""

import re
from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from pagelake.config.problems import Problem
from pagelake.extraction.asking import wanted
from pagelake.extraction.asking.merging import is_blank, merged
from pagelake.extraction.asking.pages import refuse_block_page
from pagelake.extraction.asking.params import RecordParams, Target
from pagelake.extraction.asking.pieces import pieces_of
from pagelake.extraction.asking.questions import (
    Reply,
    answers_to,
    claude_question,
    object_schema,
    quoted_page,
)
from pagelake.extraction.documents.convert import to_markdown
from pagelake.extraction.extractor import Extractor, Memory, Passage, Result, Scope
from pagelake.extraction.outcome import ExtractionError, Question
from pagelake.extraction.page import Page
from pagelake.html import Element, Node, parse_text

MAX_PIECES = 200
MAX_PIECE_CHARACTERS = 2_000_000

_RECORDS = (
    'Extract records from a web page. Answer with a JSON object whose "records" is a list, which is empty if'
    " the page has none. Give only what the page states, and never guess: where it gives no value, put an"
    " empty text or list, or null for a number or boolean. Copy dates and times as the page writes them."
    " You may be shown only a part of the page. Each record follows this JSON Schema:\n"
)
_BLOCKS = (
    'Divide a web page into blocks of related content. Answer with a JSON object whose "records" has them in'
    ' order. Each has "tags", a few words that label it, and "content", a list of its passages, copied word'
    " for word. You may be shown only a part of the page."
)
_TEXTS = {"type": "array", "items": {"type": "string"}}
_BLOCKS_ANSWER = object_schema(records={"type": "array", "items": object_schema(tags=_TEXTS, content=_TEXTS)})
_NOT_CONTENT = "style, svg, script:not([type*='ld+json'])"
_BLOCK_END = re.compile(r"(</(?:p|div|li|tr|h[1-6]|section|article|dd)>)\s*")


class Params(RecordParams):
    instruction: str | None = None
    """What to extract, in words."""
    extraction_type: Literal["block", "schema"] = "block"
    """A schema switches it to `schema`."""
    input_format: Literal["markdown", "fit_markdown", "html"] | None = None
    """The whole page, its main content, or its HTML. By default what the step before gives, else markdown."""
    apply_chunking: bool = True
    chunk_token_threshold: int = Field(2048, ge=50)
    """The most tokens of the page in one call."""
    overlap_rate: float = Field(0.1, ge=0, le=0.5)
    """The share of a piece that the next one repeats."""
    word_token_rate: float = Field(1.3, ge=0.1, le=10)
    """Tokens to a word, for estimating."""

    @model_validator(mode="after")
    def _has_what_its_mode_needs(self) -> Self:
        if self.extraction_type == "schema" and not self.schema_id and self.inline_schema is None:
            raise Problem("needs schema_id, or an inline schema", ("extraction_type",))
        return self


class LlmExtractor:
    def __init__(self, params: Params, target: Target) -> None:
        self._params, self._target = params, target
        self.schemas = target.tables
        schema = target.schema
        self._system = _RECORDS + wanted.shown(schema) if schema else _BLOCKS
        self._system += f"\n\nThe user's instruction: {params.instruction}" if params.instruction else ""
        self._answer = wanted.records_schema(schema) if schema else _BLOCKS_ANSWER

    def extract(self, page: Page, passages: Sequence[Passage] | None, memory: Memory) -> Result:
        refuse_block_page(page)
        return self.read(self.text_of(page, passages), page, memory)

    def read(self, text: str, page: Page, memory: Memory) -> Result:
        """One piece with no answer fails the page: the others' records would pass for all of them."""
        replies = map(Reply.of, answers_to(self._questions(text), memory.answer))
        schema = self._target.schema
        try:
            found = [_records(reply) for reply in replies]
            records = merged(found, schema.key) if schema else _blocks(found)
        except ValueError as error:
            raise ExtractionError(str(error)) from None
        if not records:
            return Result(lacks_fields=True, reason="the model found no record on the page")
        return self._target.checked(records, page, "llm")

    def text_of(self, page: Page, passages: Sequence[Passage] | None) -> str:
        given = self._params.input_format
        if given is None and passages is not None:
            return "\n\n".join(dict.fromkeys(map(_with_heading, passages)))
        return (
            markup_of(page.document) if given == "html" else to_markdown(page, main=given == "fit_markdown")
        )

    def _questions(self, text: str) -> list[Question]:
        params = self._params
        words = int(params.chunk_token_threshold / params.word_token_rate)
        pieces = pieces_of(text, words, int(words * params.overlap_rate)) if params.apply_chunking else [text]
        if len(pieces) > MAX_PIECES or any(len(piece) > MAX_PIECE_CHARACTERS for piece in pieces):
            raise ExtractionError(
                f"the page's {len(text):,} characters are too many for {MAX_PIECES} calls of this size;"
                " narrow it with a markdown or cosine step before, or see chunk_token_threshold"
            )
        return [
            claude_question(
                "llm", self._system, [quoted_page(piece)], self._answer, params.model_name, params.extra_args
            )
            for piece in pieces
            if piece
        ]


def build(params: Params, scope: Scope) -> Extractor:
    return LlmExtractor(params, Target.of(params, scope))


def markup_of(root: Node) -> str:
    """Without code and styling, and with a line for each block, so that it is cut between blocks."""
    copy = parse_text(root.html)
    for element in copy.select(_NOT_CONTENT):
        assert isinstance(element, Element)
        element.clear()
    return _BLOCK_END.sub("\\1\n", copy.html)


def _with_heading(passage: Passage) -> str:
    has_none = passage.headings and not passage.text.startswith("#")
    return f"## {passage.headings[-1]}\n\n{passage.text}" if has_none else passage.text


def _records(reply: Reply) -> list[dict[str, Any]]:
    records = reply.data("records").get("records")
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise ValueError("the model's answer is no list of records")
    return [_with_nulls(record) for record in records if not is_blank(record)]


def _with_nulls(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_nulls(item) for item in value if not is_blank(item)]
    if is_blank(value):
        return None
    return {name: _with_nulls(each) for name, each in value.items()} if isinstance(value, dict) else value


def _blocks(pieces: Sequence[Sequence[dict[str, Any]]]) -> list[dict[str, Any]]:
    """A passage that the piece before gave is in the overlap, and is left out."""
    blocks: list[dict[str, Any]] = []
    before: set[str] = set()
    for records in pieces:
        given: set[str] = set()
        for record in records:
            tags, content = record.get("tags") or [], record.get("content") or []
            if not all(
                isinstance(each, list) and all(isinstance(x, str) for x in each) for each in (tags, content)
            ):
                raise ValueError("the model's answer is no list of blocks")
            given.update(content)
            if new := [passage for passage in content if passage not in before]:
                blocks.append({"index": len(blocks), "tags": tags, "content": new})
        before = given
    return blocks
