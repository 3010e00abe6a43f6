"""The one way that extractors turn raw records into rows and rejects."""

from collections.abc import Iterable
from itertools import chain
from types import NoneType
from typing import TYPE_CHECKING, Any

from pagelake import html
from pagelake.extraction.extractor import Result
from pagelake.extraction.outcome import Reject, Row
from pagelake.schema.identity import identities
from pagelake.schema.plain import ConversionError, plain, plain_text

if TYPE_CHECKING:
    from pagelake.extraction.page import Page
    from pagelake.schema.schema import Schema


def checked_result(
    records: Iterable[dict[str, Any]],
    schema: Schema | None,
    page: Page,
    extractor: str,
    locale: str | None = None,
) -> Result:
    """Each record is checked alone. With no schema, it only has to be storable."""
    if schema is None:
        return _unchecked_result(list(records), extractor)
    result = Result()
    base_url = html.base_url(page.document, page.url) if schema.reads_urls else page.url
    page_url = page.page_url or page.url
    dropped = []
    for raw in records:
        record, errors, lacks_required = schema.check(
            raw, context=page.context, base_url=base_url, locale=locale, page_url=page_url
        )
        if record is not None:
            result.rows.append(Row(record, schema.name, extractor, errors))
        if errors:
            result.rejects.append(Reject(_as_found(raw), errors, schema.name, kept=record is not None))
            result.lacks_fields |= lacks_required
            if record is None:
                salvage = schema.salvage(raw, page.context, base_url, locale, page_url)
                dropped.append((result.rejects[-1], salvage))
    if result.rejects and not result.rows:
        result.reason = "; ".join(result.rejects[0].errors[:3])
    elif dropped:
        rejects, salvaged = zip(*dropped, strict=True)
        known = identities(schema, salvaged, [row.record for row in result.rows])
        for reject, identity in zip(rejects, known, strict=True):
            reject.identity = identity
    return result


def _unchecked_result(records: list[dict[str, Any]], extractor: str) -> Result:
    if _hold_only_plain_text(records):
        return Result([Row(record, None, extractor) for record in records])
    result = Result()
    for raw in records:
        try:
            result.rows.append(Row(plain(raw), None, extractor))
        except ConversionError as error:
            result.rejects.append(Reject(_as_found(raw), [f"record: {error}"], None))
    return result


def _hold_only_plain_text(records: list[dict[str, Any]]) -> bool:
    """A listing's rows mostly do, and seeing that of all at once is far quicker than copying each."""
    parts = [*set().union(*records), *chain.from_iterable(map(dict.values, records))]
    if not {str, NoneType}.issuperset(map(type, parts)):
        return False
    text = "".join(filter(None, parts))
    return plain_text(text) == text


def _as_found(raw: dict[str, Any]) -> dict[str, Any]:
    found = {}
    for name, value in raw.items():
        try:
            found[plain(str(name))] = plain(value)
        except ConversionError as error:
            found[plain(str(name))] = f"(a value that {error})"
    return found
