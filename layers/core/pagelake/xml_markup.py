"""Respells XML, so that one tree and one selector engine serve it and HTML."""

import re
from html import escape, unescape

_ATTRIBUTES = r"""(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+"""
_IN_XML = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)|(?P<reference>&(?!#)(?:\w++;)?)", re.DOTALL
)
_DEFAULT_NAMESPACE = re.compile(r"""(<[^<>]*?)\sxmlns\s*=\s*(?:"[^"<]*"|'[^'<]*')""")
_VOID = "area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr"
_EMPTY_ELEMENT = re.compile(rf"<(?!(?:{_VOID})\b)([\w:.-]++){_ATTRIBUTES}(?<=/)>".encode())
_HTML_ROOT = re.compile(rb"<(?:!doctype )?html[\s>]", re.IGNORECASE)


def is_xhtml(body: bytes, content_type: str) -> bool:
    """Asked of what is served as XML."""
    return "xhtml" in content_type.lower() or bool(_HTML_ROOT.search(body[:1024].partition(b"<![CDATA[")[0]))


def with_end_tags(xhtml: bytes) -> bytes:
    """HTML takes `<script/>` for a start tag, which would swallow the rest of the page."""
    return _EMPTY_ELEMENT.sub(lambda tag: b"%s></%s>" % (tag[0][:-2], tag[1]), xhtml)


def plain_xml(text: str) -> str:
    """CDATA becomes text, and names leave their default namespace, so that `//title/text()` finds both.

    Feeds also use HTML's entities and bare ampersands, which XML forbids.
    """
    return _DEFAULT_NAMESPACE.sub(r"\1", _IN_XML.sub(_plain, text.lstrip()))


def _plain(match: re.Match[str]) -> str:
    if match["data"] is not None:
        return escape(match["data"], quote=False)
    return escape(unescape(match[0])) if match["reference"] else match[0]
