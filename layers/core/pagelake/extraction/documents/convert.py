"""A page as markdown: its main content, one region of it, or all of it."""

from collections.abc import Collection, Sequence
from functools import lru_cache

from pagelake import html
from pagelake.extraction.documents.blocks import HEADINGS, Unit
from pagelake.extraction.documents.forest import Forest
from pagelake.extraction.documents.inline import fence_for
from pagelake.extraction.documents.main_content import main_units
from pagelake.extraction.documents.notices import are_notices
from pagelake.extraction.documents.outline import outline_of
from pagelake.extraction.documents.stated import Stated
from pagelake.extraction.documents.writer import write_markdown
from pagelake.extraction.outcome import ExtractionError
from pagelake.extraction.page import Page


def to_markdown(
    page: Page, main: bool = True, content_xpath: str | None = None, skip_tags: Collection[str] = ()
) -> str:
    """Never empty: a page with nothing to read raises ExtractionError. A region is written whole."""
    if content_xpath is not None:
        markdown = _whole(page, _regions(page, content_xpath), skip_tags)
    elif main:
        markdown = _without_markup(page) or main_markdown(page, skip_tags)
    else:
        markdown = _without_markup(page) or _whole(page, [page.document], skip_tags)
    if not markdown:
        place = "the page" if content_xpath is None else f"what content_xpath {content_xpath} matches"
        raise ExtractionError(f"{place} has no text to read")
    return markdown


def main_markdown(page: Page, skip_tags: Collection[str] = (), forest: Forest | None = None) -> str:
    """`forest` replaces the shipped model. A page that is all menus, such as a site map, is kept whole."""
    outline = outline_of([page.document], furniture=False, skip_tags=skip_tags)
    if are_notices(outline.units):
        raise ExtractionError("the page has no content, only notices and controls; it may need a browser")
    units = main_units(outline, Stated(page), forest)
    if all(unit.tag in HEADINGS for unit in units) and (
        menu := page.document.select_one("main:has(nav, [class*=nav] a, [class*=menu] a)")
    ):
        return _whole(page, [menu], skip_tags)
    if not units and _is_site_frame(page.document):
        raise ExtractionError("the page has no content besides its menus, header and footer")
    return _written(page, units) or _whole(page, [page.document], skip_tags)


@lru_cache(maxsize=256)
def region_selector(content_xpath: str) -> html.Selector:
    return html.Selector(content_xpath, "xpath")


def _is_site_frame(document: html.Document) -> bool:
    """Whether a page with nothing but furniture was meant to hold more, unlike a bare list of links."""
    return bool(
        document.select_one("footer, main")
        or (document.select_one("script") and document.select_one("nav, header"))
    )


def _without_markup(page: Page) -> str | None:
    """Text and markdown as they are, and JSON as a code block. None for HTML."""
    media_type = page.content_type.partition(";")[0].strip().lower()
    if media_type.endswith("json") and (data := page.source.strip()):
        fence = fence_for(data, 3)
        return f"{fence}json\n{data}\n{fence}"
    return page.source.strip() if media_type in ("text/plain", "text/markdown") else None


def _whole(page: Page, roots: Sequence[html.Node], skip_tags: Collection[str]) -> str:
    return _written(page, outline_of(roots, furniture=True, skip_tags=skip_tags).units)


def _written(page: Page, units: Sequence[Unit]) -> str:
    blocks = [block for unit in units for block in unit.blocks]
    return write_markdown(blocks, html.base_url(page.document, page.url))


def _regions(page: Page, content_xpath: str) -> Sequence[html.Node]:
    """The matching elements, less those inside another match."""
    try:
        found = region_selector(content_xpath).all(page.document)
    except ValueError as error:
        raise ExtractionError(f"content_xpath: {error}") from None
    matches = [each for each in found if isinstance(each, html.Element)]
    if not matches:
        raise ExtractionError(f"content_xpath {content_xpath} matches no element")
    matched = set(matches)
    return [element for element in matches if matched.isdisjoint(element.ancestors)]
