"""Cuts a WARC stream into records, and knows the bytes that each came from."""

from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from isal import igzip_lib

from pagelake.raw.codings import IsalError

MAX_BLOCK_BYTES = 65 * 2**20
_MAX_HEAD_BYTES = 8 * 2**20
_READ_BYTES = 2**16
_PIECE_BYTES = 2**20


class DamagedWarcError(Exception):
    def __init__(self, reason: str, offset: int) -> None:
        super().__init__(reason)
        self.offset = offset


class Record(NamedTuple):
    headers: dict[str, str]
    block: bytes | None
    """None if it is over MAX_BLOCK_BYTES."""
    span: tuple[int, int] | None
    """Offset and length in the stream; None if it shares its gzip member with other records."""


def parse_headers(lines: str) -> dict[str, str]:
    """The `Name: value` lines that follow a first line, in WARC as in HTTP."""
    headers: dict[str, str] = {}
    for line in lines.split("\n")[1:]:
        name, colon, value = line.partition(":")
        if colon:
            name, value = name.strip().lower(), value.strip()
            headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers


def read_records(stream: BinaryIO, start: int = 0) -> Iterator[Record]:
    """`start` is the stream's own offset in its file."""
    source = _Source(stream, start)
    while source.skip_line_ends():
        begin = source.position()
        headers = parse_headers(source.read_head().decode(errors="replace"))
        length = headers.get("content-length", "")
        if not length.isdecimal() or len(length) > 15:
            raise source.damaged("a record has no valid Content-Length")
        block = source.read_block(int(length))
        source.finish_record()
        end = source.position()
        yield Record(headers, block, None if begin is None or end is None else (begin, end - begin))


class _Source:
    """The stream's plain bytes. Each refill stays within one gzip member."""

    def __init__(self, stream: BinaryIO, start: int) -> None:
        self._stream = stream
        self._input = stream.read(_READ_BYTES)
        self._compressed = self._input.startswith(b"\x1f\x8b")
        self._consumed = start
        self._member_start = start
        self._member: igzip_lib.IgzipDecompressor | None = None
        self._taken = False
        self._buffer = bytearray()

    def position(self) -> int | None:
        """The offset of the next byte, if reading could begin there."""
        if not self._compressed:
            return self._consumed - len(self._buffer)
        if self._member is None and not self._buffer:
            return self._consumed
        return None if self._taken else self._member_start

    def damaged(self, reason: str) -> DamagedWarcError:
        return DamagedWarcError(reason, self._member_start if self._compressed else self.position() or 0)

    def skip_line_ends(self) -> bool:
        while not self._strip_line_ends():
            if not self._fill():
                return False
        return True

    def read_head(self) -> bytes:
        while (end := self._buffer.find(b"\r\n\r\n")) < 0 and b"WARC/".startswith(self._buffer[:5]):
            if len(self._buffer) > _MAX_HEAD_BYTES or not self._fill():
                raise self.damaged("a record's headers do not end")
        if not self._buffer.startswith(b"WARC/"):
            raise self.damaged("expected a WARC record")
        return self._take(end + 4)

    def read_block(self, length: int) -> bytes | None:
        wanted = length <= MAX_BLOCK_BYTES
        while len(self._buffer) < length:
            if not wanted:
                length -= len(self._take(len(self._buffer)))
            if not self._fill():
                raise self.damaged("the file ends inside a record")
        block = self._take(length)
        return block if wanted else None

    def finish_record(self) -> None:
        # Reading to the member's end checks its CRC before the record is believed.
        while not self._strip_line_ends() and self._member is not None:
            self._fill()
        if self._member is not None and not b"WARC/".startswith(self._buffer[:5]):
            raise self.damaged("the gzip data is corrupt")

    def _strip_line_ends(self) -> bool:
        while self._buffer.startswith((b"\r", b"\n")):
            del self._buffer[:1]
        return bool(self._buffer)

    def _take(self, length: int) -> bytes:
        with memoryview(self._buffer) as view:
            taken = bytes(view[:length])
        del self._buffer[:length]
        self._taken = True
        return taken

    def _fill(self) -> bool:
        member = self._member
        data = b""
        if member is None or member.needs_input:
            data, self._input = self._input or self._stream.read(_READ_BYTES), b""
            if not data:
                if member is not None:
                    raise self.damaged("the file ends inside a gzip member")
                return False
        if not self._compressed:
            self._buffer += data
        else:
            if member is None:
                member = self._member = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP)
                self._member_start, self._taken = self._consumed, False
            self._inflate(member, data)
        self._consumed += len(data) - len(self._input)
        return True

    def _inflate(self, member: igzip_lib.IgzipDecompressor, data: bytes) -> None:
        try:
            self._buffer += member.decompress(data, _PIECE_BYTES)
        except IsalError:
            raise self.damaged("the gzip data is corrupt") from None
        if member.eof:
            self._member, self._input = None, member.unused_data
