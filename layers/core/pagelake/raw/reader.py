"""Reads captures back from our bundles and from anyone's WARC files."""

import io
import json
from collections.abc import Iterator
from contextlib import closing
from typing import BinaryIO

from pagelake.errors import MissingObjectError, PagelakeError
from pagelake.ports import ObjectStore
from pagelake.raw.bundle import CAPTURE_HEADER, FORMAT_VERSION
from pagelake.raw.capture import Address, Capture
from pagelake.raw.foreign import foreign_capture, foreign_job_id
from pagelake.raw.messages import page_headers, split_response
from pagelake.raw.records import DamagedWarcError, Record, read_records

_OWN_HEADER = CAPTURE_HEADER.lower()


def read_bundle(stream: BinaryIO, key: str, start: int = 0) -> Iterator[tuple[Address, Capture]]:
    """Every capture from byte `start`, where the stream stands. Damage ends it with a failed capture.

    A record that shares its gzip member has no byte range: its offset is minus its number in the file.
    """
    number, last_time = 0, 0.0
    try:
        for number, record in enumerate(read_records(stream, start), 1):
            capture = _own_capture(record) if _OWN_HEADER in record.headers else foreign_capture(record, key)
            if capture:
                last_time = capture.fetched_at
                yield Address(key, *(record.span or (-number, 0))), capture
        if not number and not start:
            raise DamagedWarcError("it is empty", 0)
    except DamagedWarcError as error:
        problem = f"damaged WARC file, from byte {error.offset}" if number or start else "not a WARC file"
        failure = Capture(key, foreign_job_id(key), last_time, "failed", f"{problem}: {error}")
        yield Address(key, error.offset, 0), failure


def read_capture(objects: ObjectStore, address: Address) -> Capture:
    key, offset, length = address
    with closing(io.BytesIO(objects.get(key, offset, length)) if length else objects.open(key)) as stream:
        for found, capture in read_bundle(stream, key, offset if length else 0):
            if found.offset == offset:
                return capture
    raise MissingObjectError(f"{key} has no record at {offset}")


def _own_capture(record: Record) -> Capture:
    stated = json.loads(record.headers[_OWN_HEADER])
    if (version := stated.pop("version")) > FORMAT_VERSION:
        raise PagelakeError(f"this bundle has format version {version}: upgrade pagelake to read it")
    capture = Capture(**stated)
    if record.block:
        capture.http_status, headers, capture.body = split_response(record.block)
        capture.headers = page_headers(headers)
    return capture
