"""Whether a page that came over HTTP has something to gain from a browser."""

from collections.abc import Sequence
from typing import Any

from pagelake import html
from pagelake.extraction.outcome import Extraction
from pagelake.extraction.page import Page
from pagelake.placeholders import is_placeholder, may_be_placeholder
from pagelake.render.shell import has_script, is_blank, is_html, is_shell, script_aims_at

_MAP_KINDS = ("data_map", "host_data_map")
_TEXT_KINDS = ("markdown", "chunks")


def wants_browser(page: Page, extraction: Extraction) -> bool:
    """Decided after extraction. What a condition made of a shell says nothing about the page behind it."""
    if not is_html(page.content_type) or not has_script(page.document):
        return False
    if lacks_values(extraction) or _is_hash_route(page.page_url or page.url):
        return True
    values = (_first_mapped(extraction) or {}).values()
    suspects = {value for value in values if isinstance(value, str) and may_be_placeholder(value)}
    if any(script_aims_at(page.document, value) for value in suspects):
        return True
    if _map_is_filled(extraction):
        # Its links may still be missing, as when the record came from JSON-LD in the head.
        return is_blank(page.document)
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
    if extraction.status not in ("ok", "skipped", "rejected") or not is_html(page.content_type):
        return False
    only_text = all(row.extractor in _TEXT_KINDS for row in extraction.rows)
    return has_placeholders(extraction) or (only_text and is_shell(page.document))


def has_placeholders(extraction: Extraction) -> bool:
    """A template leaves its placeholders in every record, so the first one tells."""
    row = _first_mapped(extraction)
    return _holds_placeholder(row) or any(_holds_placeholder(it.record) for it in extraction.rejects[:1])


def _is_hash_route(url: str) -> bool:
    # Normalising keeps no other kind of fragment, and a server never sees one.
    return "#" in url


def _first_mapped(extraction: Extraction) -> dict[str, Any] | None:
    return next((row.record for row in extraction.rows if row.extractor in _MAP_KINDS), None)


def _map_is_filled(extraction: Extraction) -> bool:
    record = _first_mapped(extraction)
    return record is not None and None not in record.values() and [] not in record.values()


def _holds_placeholder(value: Any) -> bool:
    if isinstance(value, str):
        return is_placeholder(value)
    if isinstance(value, dict):
        return any(map(_holds_placeholder, value.values()))
    return isinstance(value, list) and bool(value) and _holds_placeholder(value[0])


def _finds(selector: str, document: html.Document) -> bool:
    match = html.Selector(selector).first(document)
    if isinstance(match, html.Element):
        text = html.text_of(match)
        return not is_placeholder(text) if text else match.tag in ("meta", "img", "link", "input", "script")
    return bool(match)
