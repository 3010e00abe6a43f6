"""Whether a page that came over HTTP has something to gain from a browser."""

from collections.abc import Iterator, Sequence
from typing import Any

from pagelake import html
from pagelake.extraction.outcome import Extraction
from pagelake.extraction.page import Page
from pagelake.render.placeholders import is_placeholder
from pagelake.render.shell import has_script, is_html, is_shell, visible_text

_MAP_KINDS = ("data_map", "host_data_map")
_TEXT_KINDS = ("markdown", "chunks")
_RECORDS_CHECKED = 3


def wants_browser(page: Page, extraction: Extraction) -> bool:
    """Decided after extraction. What a condition made of a shell says nothing about the page behind it."""
    if not is_html(page.content_type):
        return False
    if lacks_values(extraction) or _is_hash_route(page.page_url or page.url):
        return has_script(page.document)
    if _map_is_filled(extraction):
        # Its links may still be missing, as when the record came from JSON-LD in the head.
        return is_shell(page.document) and not visible_text(page.document)
    return is_shell(page.document)


def looks_scripted(url: str, document: html.Document, required: Sequence[str]) -> bool:
    """Decided before extraction, from the selectors of the map's required fields."""
    if not has_script(document):
        return False
    return _is_hash_route(url) or is_shell(document) or not all(_finds(it, document) for it in required)


def lacks_values(extraction: Extraction) -> bool:
    return extraction.lacks_fields or has_placeholders(extraction)


def is_hollow(page: Page, extraction: Extraction) -> bool:
    """Whether all that was made of an unrendered page is what stands in for its content."""
    if extraction.status not in ("ok", "skipped") or not is_html(page.content_type):
        return False
    only_text = all(row.extractor in _TEXT_KINDS for row in extraction.rows)
    return has_placeholders(extraction) or (only_text and is_shell(page.document))


def has_placeholders(extraction: Extraction) -> bool:
    records = [row.record for row in extraction.rows[:_RECORDS_CHECKED] if row.extractor in _MAP_KINDS]
    records += [reject.record for reject in extraction.rejects[:_RECORDS_CHECKED]]
    return any(is_placeholder(text) for record in records for text in _texts(record))


def _is_hash_route(url: str) -> bool:
    # Normalising keeps no other kind of fragment, and a server never sees one.
    return "#" in url


def _map_is_filled(extraction: Extraction) -> bool:
    for row in extraction.rows:
        if row.extractor in _MAP_KINDS:
            return all(value not in (None, []) for value in row.record.values())
    return False


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for item in value.values():
            yield from _texts(item)
    elif isinstance(value, list) and value:
        yield from _texts(value[0])


def _finds(selector: str, document: html.Document) -> bool:
    match = html.Selector(selector).first(document)
    if isinstance(match, html.Element):
        text = html.text_of(match)
        return not is_placeholder(text) if text else match.tag in ("meta", "img", "link", "input", "script")
    return bool(match)
