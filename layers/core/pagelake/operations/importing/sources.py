"""Reads files as captures, one at a time. What cannot be read is a failed capture, named after its file."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pagelake.operations.importing.files import UNREADABLE, Files, read_start
from pagelake.operations.importing.saved_urls import Origin, origins
from pagelake.raw.capture import Capture
from pagelake.raw.reader import read_bundle
from pagelake.raw.screening import may_be_page, screen

MAX_PAGE_BYTES = 64 * 2**20


class Arrival(NamedTuple):
    capture: Capture
    dated: bool
    """Whether its time is that of a fetch. A file's own time changes when it is copied."""


def read_files(files: Files, base_url: str | None, now: float) -> Iterator[Arrival]:
    for path in files.warcs:
        yield from _read_warc(path, now)
    for page, origin in zip(files.pages, origins(files.pages, base_url), strict=True):
        yield Arrival(_read_page(page.path, origin, now), dated=False)


def _read_warc(path: Path, now: float) -> Iterator[Arrival]:
    try:
        with path.open("rb") as stream:
            for _, capture in read_bundle(stream, str(path)):
                if capture.url == str(path):
                    yield Arrival(_failure(path, capture.reason, now), dated=False)
                    continue
                # Another lake's bundle may ask for a browser, but an import reaches no site.
                capture.may_render = False
                if not may_be_page(capture.headers.get("content-type", "")):
                    capture.body = b""
                yield Arrival(capture, dated=True)
    except OSError as error:
        yield Arrival(_failure(path, f"the file cannot be read: {error.strerror}", now), dated=False)


def _read_page(path: Path, origin: Origin, now: float) -> Capture:
    try:
        body, saved_at = read_start(path, MAX_PAGE_BYTES + 1), round(min(path.stat().st_mtime, now), 3)
    except UNREADABLE as error:
        return _failure(path, f"the file cannot be read: {getattr(error, 'strerror', None) or error}", now)
    if len(body) > MAX_PAGE_BYTES:
        return _failure(path, f"the page is larger than {MAX_PAGE_BYTES} bytes", now)
    if origin.url is None:
        return _failure(path, origin.problem, now)
    headers = {"content-type": "text/html"}
    capture = Capture(
        origin.url, "", saved_at, final_url=origin.url, http_status=200, headers=headers, body=body
    )
    screen(capture)
    return capture


def _failure(path: Path, reason: str | None, now: float) -> Capture:
    return Capture(str(path), "", round(now, 3), "failed", reason)
