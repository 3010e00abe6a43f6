"""Applies maps to pages given as text."""

from pagelake.extraction.maps.compiler import compile_field, compile_map
from pagelake.extraction.page import Page

URL = "https://shop.example/a/b"


def page_of(body, content_type="text/html; charset=utf-8", **details):
    return Page(URL, body if isinstance(body, bytes) else body.encode(), content_type, **details)


def value(body, **field):
    return compile_field(field).value(page_of(body))


def records(body, *fields, **options):
    return compile_map({"fields": list(fields), **options}).records(page_of(body))
