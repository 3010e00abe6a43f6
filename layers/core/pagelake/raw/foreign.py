"""Makes captures of the records that other tools write."""

import hashlib
import re
from datetime import UTC, datetime

from pagelake import urls
from pagelake.raw.capture import Capture
from pagelake.raw.codings import decode
from pagelake.raw.messages import page_headers, split_response
from pagelake.raw.records import MAX_BLOCK_BYTES, Record
from pagelake.raw.screening import screen

_CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]{1,8})[ \t]*(?:;[^\r\n]*)?\r\n")
_TOO_LARGE = f"it is larger than {MAX_BLOCK_BYTES} bytes"


def foreign_job_id(key: str) -> str:
    """Files under raw/import/<job>/ belong to that job; any other file is a job of its own."""
    parts = key.split("/")
    if len(parts) > 3 and parts[1] == "import":
        return parts[2]
    return f"import-{hashlib.sha256(key.encode()).hexdigest()[:12]}"


def foreign_capture(record: Record, key: str) -> Capture | None:
    """None for records that are about no page, such as requests and DNS look-ups."""
    kind = record.headers.get("warc-type")
    target = record.headers.get("warc-target-uri", "").strip("<>")
    if kind not in ("response", "resource", "revisit") or not target.lower().startswith("http"):
        return None
    capture = Capture(urls.without_credentials(target), foreign_job_id(key), 0)
    try:
        capture.fetched_at = _date(record.headers.get("warc-date", ""))
        capture.url = capture.final_url = urls.normalise(capture.url)
        if kind == "revisit":
            capture.outcome, capture.reason = "skipped", "a WARC revisit record, which holds no page"
        else:
            _read_page(record, capture)
    except ValueError as error:
        capture.outcome, capture.reason = "failed", f"unreadable WARC record: {error}"
    return capture


def _date(text: str) -> float:
    date = datetime.fromisoformat(text)
    return round(date.replace(tzinfo=date.tzinfo or UTC).timestamp(), 3)


def _read_page(record: Record, capture: Capture) -> None:
    if record.block is None:
        raise ValueError(_TOO_LARGE)
    if cause := record.headers.get("warc-truncated"):
        raise ValueError(f"its writer cut it short ({cause})")
    if record.headers["warc-type"] == "resource":
        capture.http_status, capture.body = 200, record.block
        capture.headers = {"content-type": record.headers.get("content-type", "")}
    else:
        capture.http_status, headers, body = split_response(record.block)
        capture.headers = page_headers(headers)
        # Some writers store the decoded body under the original headers, so the bytes must agree too.
        if "chunked" in headers.get("transfer-encoding", "").lower() and _CHUNK_SIZE.match(body):
            body = _join_chunks(body)
        capture.body = _decompress(body, headers.get("content-encoding", ""))
    screen(capture)


def _join_chunks(body: bytes) -> bytes:
    chunks: list[bytes] = []
    position = 0
    while size := _CHUNK_SIZE.match(body, position):
        if not (length := int(size[1], 16)):
            return b"".join(chunks)
        chunks.append(body[size.end() : size.end() + length])
        position = size.end() + length + 2
    raise ValueError("its chunked body is incomplete")


def _decompress(body: bytes, codings: str) -> bytes:
    if body[:64].lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"<", b"{"):
        return body
    if len(plain := decode(body, codings, MAX_BLOCK_BYTES)) > MAX_BLOCK_BYTES:
        raise ValueError(_TOO_LARGE)
    return plain
