"""Reads sitemaps (sitemaps.org): XML, indexes, feeds and plain text, gzipped or not."""

import re
from typing import NamedTuple
from xml.sax.saxutils import unescape

import webencodings

from pagelake.raw.codings import decode

MAX_SITEMAP_BYTES = 50 * 2**20

# Not an XML parser: many real sitemaps leave & unescaped, and nothing here can expand an entity.
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_ROOT = re.compile(r"<(\w{1,20}:)?(urlset|sitemapindex|rss|feed)[\s>/]")
_VALUE = r"\s*+(?:<!\[CDATA\[([^<>]*?)\]\]>|([^<]*))"
_FEED_LINK = re.compile(
    rf"""<link>{_VALUE}|<link(?![^<>]*rel=["'](?!alternate))\s[^<>]*?href=["']([^"'<>]*)"""
)
_NUMBERED = re.compile(r"&#(x[0-9a-fA-F]{1,5}|\d{1,6});")


class Sitemap(NamedTuple):
    urls: list[str]
    is_index: bool


def read_sitemap(body: bytes) -> Sitemap:
    """Raises ValueError if this is no sitemap."""
    if (
        body.startswith(b"\x1f\x8b")
        and len(body := decode(body, "gzip", MAX_SITEMAP_BYTES)) > MAX_SITEMAP_BYTES
    ):
        raise ValueError(f"the sitemap is too large: over {MAX_SITEMAP_BYTES} bytes")
    text: str = webencodings.decode(body, "utf-8")[0]
    if text.lstrip().startswith("<"):
        text = _COMMENT.sub("", text)
        if not (root := _ROOT.search(text, 0, 10_000)):
            raise ValueError("not a sitemap")
        # The root's own prefix keeps <image:loc> and the like out.
        pattern = _FEED_LINK if root[2] in ("rss", "feed") else re.compile(f"<{root[1] or ''}loc>{_VALUE}")
        found = [match[1] or _unescape(match[match.lastindex or 0]) for match in pattern.finditer(text)]
        return Sitemap([url.strip() for url in found], root[2] == "sitemapindex")
    lines = [line for line in map(str.strip, text.splitlines()) if line.startswith(("http://", "https://"))]
    if not lines:
        raise ValueError("not a sitemap")
    return Sitemap(lines, False)


def _unescape(text: str) -> str:
    if "&" not in text:
        return text
    text = _NUMBERED.sub(lambda match: chr(int(match[1].lstrip("x"), 16 if "x" in match[1] else 10)), text)
    return unescape(text, {"&quot;": '"', "&apos;": "'"})
