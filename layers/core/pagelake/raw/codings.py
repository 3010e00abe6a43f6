"""Undoes HTTP content codings, within a limit, and notices a stream that stops early."""

import io
from typing import cast

import brotli
from isal import isal_zlib

IsalError = cast(type[Exception], isal_zlib.error)
ACCEPTED = "gzip, deflate, br"
_GZIP_OR_ZLIB, _BARE_DEFLATE = 47, -15
_PIECE_BYTES = 2**16


def decode(body: bytes, codings: str, limit: int, partial: bool = False) -> bytes:
    """Stops soon after `limit` bytes, so check the length. Raises ValueError unless the body is whole."""
    for coding in reversed(codings.lower().replace(",", " ").split()):
        try:
            if body and coding in ("gzip", "x-gzip", "deflate"):
                body, whole = _inflate(body, coding, limit)
            elif body and coding == "br":
                reader = brotli.Decompressor()
                body, whole = reader.process(body, output_buffer_limit=limit + 1), reader.is_finished()
            elif body and coding == "zstd":
                body, whole = _unzstd(body, limit)
            elif coding == "compress":
                raise ValueError("the body is in compress, which pagelake does not read")
            else:
                # Browsers too pass over nonsense such as `Content-Encoding: utf-8`.
                continue
        except IsalError, brotli.error:
            raise ValueError(f"the {coding} data is corrupt") from None
        if len(body) > limit:
            break
        if not whole and not partial:
            raise ValueError(f"the {coding} data is truncated")
    return body


def _inflate(body: bytes, coding: str, limit: int) -> tuple[bytes, bool]:
    has_header = coding != "deflate" or (body[0] & 0x0F == 8 and int.from_bytes(body[:2]) % 31 == 0)
    plain = bytearray()
    while True:
        inflater = isal_zlib.decompressobj(_GZIP_OR_ZLIB if has_header else _BARE_DEFLATE)
        plain += inflater.decompress(body, limit + 1 - len(plain))
        body = inflater.unused_data
        if not inflater.eof or len(plain) > limit or not body.startswith(b"\x1f\x8b"):
            return bytes(plain), inflater.eof


def _unzstd(body: bytes, limit: int) -> tuple[bytes, bool]:
    """Never asked for, but browsers do, and their archives are imported."""
    from compression import zstd

    plain = bytearray()
    try:
        with zstd.ZstdFile(io.BytesIO(body)) as frames:
            while len(plain) <= limit and (piece := frames.read1(_PIECE_BYTES)):
                plain += piece
    except EOFError:
        return bytes(plain), False
    except zstd.ZstdError:
        raise ValueError("the zstd data is corrupt") from None
    return bytes(plain), True
