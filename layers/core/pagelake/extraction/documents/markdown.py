"""The `markdown` extractor: a row of `documents` for each page."""

import hashlib
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from pagelake.config.strict import Strict
from pagelake.extraction.documents.convert import region_selector, to_markdown
from pagelake.extraction.documents.schemas import DOCUMENTS
from pagelake.extraction.documents.stated import Stated
from pagelake.extraction.documents.summary import summarise
from pagelake.extraction.documents.tokens import estimated_tokens
from pagelake.extraction.extractor import Extractor, Memory, Passage, Result, Scope
from pagelake.extraction.page import Page
from pagelake.extraction.records import checked_result

_TAG = re.compile(r"[a-z][\w:-]*")


class Params(Strict):
    main_content: bool = True
    """Keep only the main content. With false, the whole page is written, menus included."""
    content_xpath: str | None = None
    """Write the elements that this XPath matches, whole, in place of the main content."""
    skip_tags: tuple[str, ...] = ()
    """Names of elements to leave out, with all that is inside them."""
    describe: Literal["heuristic", "claude"] = "heuristic"
    """What writes the description and keywords."""
    model: str | None = None
    """For `describe: claude`. By default, the small model that pagelake.yaml names."""

    @field_validator("content_xpath")
    @classmethod
    def _compiles(cls, expression: str | None) -> str | None:
        if expression is not None:
            region_selector(expression)
        return expression

    @field_validator("skip_tags")
    @classmethod
    def _are_tag_names(cls, tags: tuple[str, ...]) -> tuple[str, ...]:
        for tag in tags:
            if not _TAG.fullmatch(tag.strip().lower()):
                raise ValueError(
                    f'"{tag}" is not a tag name, such as nav; choose a region with content_xpath'
                )
        return tuple(tag.strip().lower() for tag in tags)

    @model_validator(mode="after")
    def _has_one_way_to_choose(self) -> Self:
        if self.content_xpath is not None and self.main_content and "main_content" in self.model_fields_set:
            raise ValueError("content_xpath takes the place of main_content; give one of the two")
        if self.model and self.describe != "claude":
            raise ValueError("model goes with describe: claude")
        return self


class MarkdownExtractor:
    schemas = (DOCUMENTS,)

    def __init__(self, params: Params) -> None:
        self._params = params

    def extract(self, page: Page, passages: Sequence[Passage] | None, memory: Memory) -> Result:
        params = self._params
        markdown = to_markdown(page, params.main_content, params.content_xpath, params.skip_tags)
        document = document_of(page, markdown)
        if params.describe == "claude":
            from pagelake.extraction.asking.describe import described

            document |= described(document["title"], markdown, params.model, memory.answer)
        result = checked_result([document], DOCUMENTS, page, "markdown")
        result.passages = [Passage(markdown)]
        return result


def build(params: Params, scope: Scope) -> Extractor:
    return MarkdownExtractor(params)


def document_of(page: Page, markdown: str) -> dict[str, Any]:
    """The page's row of `documents`."""
    stated = Stated(page)
    return {
        "url": page.page_url or page.url,
        "title": stated.title,
        "markdown": markdown,
        **summarise(stated, markdown)._asdict(),
        "language": stated.language,
        "author": stated.author,
        "date": stated.date,
        "links": stated.links,
        "content_hash": hashlib.sha256(markdown.encode(errors="replace")).hexdigest(),
        "estimated_tokens": estimated_tokens(markdown),
        "processed_at": datetime.now(UTC).isoformat(timespec="milliseconds"),
    }
