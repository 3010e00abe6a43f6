"""Pages with schema.org markup, and what the extractor makes of them."""

import json

from pagelake.extraction.extractor import Scope
from pagelake.extraction.page import Page
from pagelake.extraction.schema_org.extractor import Params, build

URL = "https://shop.example/p/kettle"


def script(*nodes):
    return "".join(f'<script type="application/ld+json">{json.dumps(node)}</script>' for node in nodes)


def result_of(markup, type="Product", url=URL, locale=None):
    extractor = build(Params(type=type), Scope(schema=None, locale=locale))
    return extractor.extract(Page(url, markup.encode(), "text/html; charset=utf-8"), None, None)


def record_of(markup, type="Product", url=URL, locale=None):
    """The fields that have a value, or None if the page gives no row."""
    rows = result_of(markup, type, url, locale).rows
    return {name: value for name, value in rows[0].record.items() if value is not None} if rows else None
