"""A page as markdown: its main content, one region of it, or all of it."""

from collections.abc import Collection, Sequence
from functools import lru_cache

from pagelake import html
from pagelake.extraction.documents.blocks import Unit
from pagelake.extraction.documents.inline import fence_for
from pagelake.extraction.documents.main_content import main_units
from pagelake.extraction.documents.outline import outline_of
from pagelake.extraction.documents.writer import write_markdown
from pagelake.extraction.outcome import ExtractionError
from pagelake.extraction.page import Page


def to_markdown(
    page: Page, main: bool = True, content_xpath: str | None = None, skip_tags: Collection[str] = ()
) -> str:
    """Never empty: a page with nothing to read raises ExtractionError. A region is written whole."""
    if (plain := _without_markup(page)) and content_xpath is None:
        return plain
    base = html.base_url(page.document, page.url)
    markdown = ""
    if main and content_xpath is None:
        markdown = _written(
            main_units(outline_of([page.document], furniture=False, skip_tags=skip_tags)), base
        )
    if not markdown:
        roots = [page.document] if content_xpath is None else _regions(page, content_xpath)
        markdown = _written(outline_of(roots, furniture=True, skip_tags=skip_tags).units, base)
    if not markdown:
        place = "the page" if content_xpath is None else f"what content_xpath {content_xpath} matches"
        raise ExtractionError(f"{place} has no text to read")
    return markdown


@lru_cache(maxsize=256)
def region_selector(content_xpath: str) -> html.Selector:
    return html.Selector(content_xpath, "xpath")


def _without_markup(page: Page) -> str | None:
    """Text and markdown as they are, and JSON as a code block. None for HTML."""
    media_type = page.content_type.partition(";")[0].strip().lower()
    if media_type.endswith("json") and (data := page.source.strip()):
        fence = fence_for(data, 3)
        return f"{fence}json\n{data}\n{fence}"
    return page.source.strip() if media_type in ("text/plain", "text/markdown") else None


def _written(units: Sequence[Unit], base: str) -> str:
    return write_markdown((block for unit in units for block in unit.blocks), base)


def _regions(page: Page, content_xpath: str) -> Sequence[html.Node]:
    """The matching elements, less those inside another match."""
    matches = [
        each for each in region_selector(content_xpath).all(page.document) if isinstance(each, html.Element)
    ]
    if not matches:
        raise ExtractionError(f"content_xpath {content_xpath} matches no element")
    matched = set(matches)
    return [element for element in matches if matched.isdisjoint(element.ancestors)]
