"""The one module that touches the HTML library."""

import re

import turbohtml
from turbohtml import Document as Document
from turbohtml import Element as Element
from turbohtml import Node as Node
from turbohtml import Text as Text

_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w:.-]+)", re.IGNORECASE)


def parse(body: bytes, content_type: str = "") -> Document:
    """The tree that a browser builds from these bytes."""
    charset = _CHARSET.search(content_type)
    return turbohtml.parse(body, encoding=charset[1] if charset else None)
