"""Decides whether an HTTP answer is a page to extract."""

from http import HTTPStatus

from pagelake.raw.blocks import block_reason
from pagelake.raw.capture import Capture

PERMANENT_REDIRECTS = (301, 308)
REDIRECTS = (*PERMANENT_REDIRECTS, 302, 303, 307)

_PAGE_TYPES = ("text/html", "application/xhtml+xml", "application/json", "text/json")
_UNSTATED_TYPES = ("", "unknown/unknown", "application/unknown", "*/*")
_FILE_SIGNATURES = (
    b"%PDF-",
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"GIF87a",
    b"GIF89a",
    b"PK\x03\x04",
    b"\x1f\x8b\x08",
)


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].partition(",")[0].strip().lower()


def may_be_page(content_type: str) -> bool:
    kind = media_type(content_type)
    return kind in _PAGE_TYPES or kind.endswith("+json") or kind in _UNSTATED_TYPES


def status_reason(status: int) -> str:
    try:
        return f"HTTP {status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"HTTP {status}"


def screen(capture: Capture) -> None:
    """Set the capture's outcome, reason and `gone` from its status, type and body."""
    status = capture.http_status or 0
    content_type = capture.headers.get("content-type", "")
    if status in REDIRECTS and "location" in capture.headers:
        capture.outcome, capture.reason = "skipped", f"redirected to {capture.headers['location']}"
        capture.gone = status in PERMANENT_REDIRECTS
    elif status not in (200, 203):
        capture.outcome, capture.reason = "failed", status_reason(status)
        capture.gone = status in (404, 410)
        if not capture.gone and (block := block_reason(capture.body)):
            capture.reason += f": {block}"
    elif not may_be_page(content_type):
        capture.outcome, capture.reason = "skipped", f"not a page: its type is {media_type(content_type)}"
    elif not capture.body or capture.body.isspace():
        capture.outcome, capture.reason = "failed", "the response is empty"
    elif media_type(content_type) in _UNSTATED_TYPES and not _starts_like_page(capture.body):
        capture.outcome, capture.reason = "skipped", "not a page: it has no type, and is not HTML or JSON"
    elif capture.body.startswith(_FILE_SIGNATURES):
        capture.outcome, capture.reason = (
            "skipped",
            "not a page: a PDF, picture or archive, whatever its type says",
        )
    elif "json" not in content_type and (block := block_reason(capture.body)):
        capture.outcome, capture.reason = "failed", block


def _starts_like_page(body: bytes) -> bool:
    return body[:1024].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] in (b"<", b"{", b"[")
