"""Writes captures as a standard WARC 1.1 file, one gzip member per record."""

import json
import os
import random
import time
import uuid
from dataclasses import MISSING, fields
from http import HTTPStatus

from isal import isal_zlib

from pagelake.raw.capture import RAW_PREFIX, Capture

FORMAT_VERSION = 1
CAPTURE_HEADER = "Pagelake-Capture"

_GZIP = 31
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
# The HTTP message holds the rest. Values equal to their default are left out.
_DEFAULTS = {
    field.name: field.default if field.default_factory is MISSING else field.default_factory()
    for field in fields(Capture)
    if field.name not in ("http_status", "headers", "body")
}


def new_bundle_key(now: float) -> str:
    return f"{RAW_PREFIX}{time.strftime('%Y/%m/%d/%H%M%S', time.gmtime(now))}-{os.urandom(8).hex()}.warc.gz"


class Bundle:
    def __init__(self) -> None:
        self._members: list[bytes] = []
        self.size = 0
        self._random = random.Random()
        info = b"software: pagelake\r\nformat: WARC File Format 1.1\r\n"
        self._append("warcinfo", time.time(), "Content-Type: application/warc-fields\r\n", info)

    def add(self, capture: Capture) -> tuple[int, int]:
        """Append one record and return its offset and length."""
        stated = {
            name: value for name, usual in _DEFAULTS.items() if (value := getattr(capture, name)) != usual
        }
        own = f"{CAPTURE_HEADER}: {json.dumps({'version': FORMAT_VERSION, **stated})}\r\n"
        if capture.http_status is None:
            return self._append("metadata", capture.fetched_at, own, b"")
        headers = (
            f"WARC-Target-URI: {capture.final_url or capture.url}\r\n"
            f"Content-Type: application/http; msgtype=response\r\n{own}"
        )
        return self._append("response", capture.fetched_at, headers, _http_head(capture), capture.body)

    def data(self) -> bytes:
        return b"".join(self._members)

    def _new_id(self) -> uuid.UUID:
        # uuid4 asks the kernel, and so hands the interpreter to another thread for every record.
        return uuid.UUID(int=self._random.getrandbits(128), version=4)

    def _append(self, kind: str, date: float, headers: str, *block: bytes) -> tuple[int, int]:
        head = (
            f"WARC/1.1\r\nWARC-Type: {kind}\r\n"
            f"WARC-Record-ID: <urn:uuid:{self._new_id()}>\r\n"
            f"WARC-Date: {time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime(date))}\r\n"
            f"{headers}Content-Length: {sum(map(len, block))}\r\n\r\n"
        )
        member = isal_zlib.compress(b"".join((head.encode(), *block, b"\r\n\r\n")), 1, _GZIP)
        self._members.append(member)
        self.size += len(member)
        return self.size - len(member), len(member)


def _http_head(capture: Capture) -> bytes:
    status = capture.http_status or 0
    headers = "".join(f"{name}: {value}\r\n" for name, value in capture.headers.items())
    head = f"HTTP/1.1 {status} {_PHRASES.get(status, 'Unknown')}\r\n{headers}"
    return f"{head}content-length: {len(capture.body)}\r\n\r\n".encode(errors="replace")
