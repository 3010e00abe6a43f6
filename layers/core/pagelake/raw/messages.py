"""HTTP responses as the archive holds them."""

import re
from collections.abc import Mapping

from pagelake.raw.records import parse_headers

# Cookies are credentials. The others describe bytes on the wire, and bodies are stored decoded.
_NOT_KEPT = {"set-cookie", "set-cookie2", "content-length", "content-encoding", "transfer-encoding"}
_STATUS_LINE = re.compile(rb"HTTP/[\d.]+ +(\d{3})")
_HEAD_END = re.compile(rb"\r?\n\r?\n|\Z")


def page_headers(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name not in _NOT_KEPT}


def split_response(message: bytes) -> tuple[int, dict[str, str], bytes]:
    """Status, headers and body. Raises ValueError if this is no HTTP response."""
    status, end = _STATUS_LINE.match(message), _HEAD_END.search(message)
    if not status or not end:
        raise ValueError("it holds no HTTP response")
    headers = parse_headers(message[: end.start()].decode(errors="replace"))
    return int(status[1]), headers, message[end.end() :]
