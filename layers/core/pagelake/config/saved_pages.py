"""Pages saved as files, and what a map is expected to make of them."""

import os
import sys
from pathlib import Path
from typing import Any, Literal, Self, cast

from isal import isal_zlib
from pydantic import Field, model_validator

from pagelake import html
from pagelake.config.formats import Section
from pagelake.config.settings import Texts
from pagelake.errors import UsageError

MAX_PAGE_BYTES = 64 * 2**20
_GZIP = b"\x1f\x8b"
_GZIP_ERROR = cast(type[Exception], isal_zlib.error)
_TYPES = {
    ".json": "application/json",
    ".xml": "application/xml",
    ".rss": "application/rss+xml",
    ".atom": "application/atom+xml",
    ".xhtml": "application/xhtml+xml",
    ".txt": "text/plain",
    ".md": "text/markdown",
}


class Expectation(Section):
    """maps/<host>/NAME.expected.yaml: what the page saved beside it as NAME.html must give."""

    url: str
    """Where the page came from."""
    record: dict[str, Any] | None = None
    """The page's one record. Only the fields given here are compared."""
    records: tuple[dict[str, Any], ...] | None = None
    """All of the page's records, in order."""
    status: Literal["ok", "rejected", "skipped", "failed"] = "ok"
    content_type: str | None = None
    labels: Texts = ()
    context: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if self.record is not None and self.records is not None:
            raise ValueError("give record or records, not both")
        if not self.model_fields_set & {"record", "records", "status"}:
            raise ValueError("expects nothing; give record, records or status")
        return self


def read_page(path: str | Path, content_type: str | None = None) -> tuple[bytes, str]:
    """The body and content type of a saved page, which may be gzipped. `-` is standard input."""
    try:
        body = sys.stdin.buffer.read(MAX_PAGE_BYTES + 1) if path == "-" else _read_file(path)
        if body.startswith(_GZIP):
            body = _gunzip(body)
    except (OSError, EOFError, ValueError, _GZIP_ERROR) as error:
        raise UsageError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if len(body) > MAX_PAGE_BYTES:
        raise UsageError(f"{path} is larger than {MAX_PAGE_BYTES >> 20} MiB")
    return body, content_type or _likely_type(str(path).lower().removesuffix(".gz"), body)


def _read_file(path: str | Path) -> bytes:
    with open(path, "rb") as file:  # noqa: PTH123 - making a Path takes as long as reading a page
        # Asking for the limit would allocate that much for every page. A pipe has no size.
        size = os.fstat(file.fileno()).st_size or MAX_PAGE_BYTES
        return file.read(min(size, MAX_PAGE_BYTES) + 1)


def _gunzip(data: bytes) -> bytes:
    """Stops just past the limit. The gzip module is several times slower."""
    parts, room = [], MAX_PAGE_BYTES + 1
    while data.startswith(_GZIP) and room:
        member = isal_zlib.decompressobj(16 + isal_zlib.MAX_WBITS)
        parts.append(member.decompress(data, room))
        room -= len(parts[-1])
        if not member.eof and room:
            raise EOFError("the gzip data is cut short")
        data = member.unused_data
    return b"".join(parts)


def _likely_type(name: str, body: bytes) -> str:
    """Tools that save a page as UTF-8 keep its old meta charset, and no header is left to overrule it."""
    media_type = _TYPES.get(name[name.rfind(".") :], "text/html")
    # Decoding takes a sixth as long as parsing, and most pages leave it nothing to decide.
    if body.isascii() or (media_type == "text/html" and html.declares_utf_8(body)):
        return media_type
    try:
        body.decode()
    except UnicodeDecodeError:
        return media_type
    return f"{media_type}; charset=utf-8"
