import gzip
import io
import os
from compression import zstd

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st
from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from pagelake.errors import PagelakeError
from pagelake.local.laptop import local_ports
from pagelake.raw.bundle import Bundle
from pagelake.raw.capture import Capture
from pagelake.raw.codings import decode
from pagelake.raw.reader import read_bundle, read_capture

HTML = b"<h1>Tea</h1>"
ANSWERED = st.builds(
    Capture,
    url=st.just("https://a.example/"),
    job_id=st.text(max_size=5),
    fetched_at=st.integers(0, 4 * 10**12).map(lambda milliseconds: milliseconds / 1000),
    http_status=st.sampled_from([200, 404, 599]),
    headers=st.just({"content-type": "text/html", "x-note": "é: 1"}),
    body=st.binary(max_size=40)
    | st.sampled_from([b"\r\n\r\nWARC/1.1\r\n", os.urandom(70_000), b"a" * 3_000_000]),
    context=st.dictionaries(st.text(max_size=3), st.text(max_size=9), max_size=2),
    gone=st.booleans(),
)
UNANSWERED = st.builds(Capture, st.text(), st.just("job"), st.just(1.5), st.just("failed"), st.text())


def bundle_of(*captures):
    bundle = Bundle()
    return [bundle.add(capture) for capture in captures], bundle.data()


def read(data):
    return [capture for _, capture in read_bundle(io.BytesIO(data), "raw/x")]


def tea(number=0):
    return Capture(f"https://a.example/{number}", "job", 1, http_status=200, body=HTML)


@given(st.lists(ANSWERED | UNANSWERED, max_size=4))
def test_captures_come_back_whole_and_from_their_own_bytes(captures):
    spans, data = bundle_of(*captures)
    found = list(read_bundle(io.BytesIO(data), "raw/x"))
    assert [(address[1:], capture) for address, capture in found] == list(zip(spans, captures, strict=True))
    assert [read(data[offset : offset + length])[0] for offset, length in spans] == captures


def test_another_library_reads_our_bundles():
    _, data = bundle_of(tea(), Capture("not a url\r\n", "job", 1, "failed", "bad"))
    records = [
        (r.rec_type, r.rec_headers["WARC-Target-URI"], r.content_stream().read())
        for r in ArchiveIterator(io.BytesIO(data))
    ]
    assert records[1:] == [("response", "https://a.example/0", HTML), ("metadata", None, b"")]


def foreign(compressed):
    out = io.BytesIO()
    writer = WARCWriter(out, gzip=compressed)
    writer.write_record(writer.create_warcinfo_record("x", {}))
    zipped = gzip.compress(HTML)
    for number, (headers, body) in enumerate(
        [
            ({}, HTML),
            (
                {"Content-Encoding": "gzip", "Transfer-Encoding": "chunked"},
                b"%x\r\n%s\r\n0\r\n\r\n" % (len(zipped), zipped),
            ),
            ({"Content-Encoding": "br"}, brotli.compress(HTML)),
            ({"Content-Encoding": "zstd"}, zstd.compress(HTML[:9]) + zstd.compress(HTML[9:])),
            ({"Content-Encoding": "gzip", "Transfer-Encoding": "chunked"}, HTML),
        ]
    ):
        head = StatusAndHeaders(
            "200 OK", [("Content-Type", "text/html"), *headers.items()], protocol="HTTP/1.1"
        )
        writer.write_record(
            writer.create_warc_record(
                f"HTTP://A.example/{number}", "response", io.BytesIO(body), len(body), http_headers=head
            )
        )
    return out.getvalue()


@pytest.mark.parametrize(
    "make", [lambda: foreign(True), lambda: foreign(False), lambda: gzip.compress(foreign(False))]
)
def test_other_tools_files_are_read_and_addressed(make, tmp_path):
    objects, data = local_ports(tmp_path).objects, make()
    objects.put("raw/x", data)
    found = list(read_bundle(io.BytesIO(data), "raw/x"))
    assert [(c.url, c.outcome, c.body) for _, c in found] == [
        (f"http://a.example/{n}", "fetched", HTML) for n in range(5)
    ]
    assert all(read_capture(objects, address) == capture for address, capture in found)


@given(st.floats(0, 1))
def test_damage_anywhere_gives_whole_pages_and_then_a_failure(share):
    spans, whole = bundle_of(tea(0), tea(1))
    cut = spans[1][0] + 1 + int(share * (spans[1][1] - 2))
    first, failure = read(whole[:cut])
    assert (first, failure.outcome) == (tea(0), "failed")
    assert "damaged" in failure.reason
    flipped = read(whole[:cut] + bytes([whole[cut] ^ 0x55]) + whole[cut + 1 :])
    assert flipped[0] == tea(0) and (flipped[1] == tea(1) or flipped[1].outcome == "failed")


@pytest.mark.parametrize("data", [b"", b"<html>", gzip.compress(b"notes"), b"\x1f\x8bnonsense" * 5])
def test_any_other_object_is_reported(data):
    (failure,) = read(data)
    assert (failure.url, failure.outcome) == ("raw/x", "failed") and "not a WARC file" in failure.reason


def test_a_bundle_from_a_later_release_is_refused(monkeypatch):
    monkeypatch.setattr("pagelake.raw.bundle.FORMAT_VERSION", 2)
    with pytest.raises(PagelakeError, match="upgrade pagelake"):
        read(bundle_of(tea())[1])


@pytest.mark.parametrize(
    ("coding", "pack"), [("gzip", gzip.compress), ("br", brotli.compress), ("zstd", zstd.compress)]
)
def test_a_coded_body_is_whole_or_refused_and_a_bomb_stops_early(coding, pack):
    packed = pack(HTML)
    assert decode(packed, coding, 10**6) == HTML
    with pytest.raises(ValueError, match="truncated"):
        decode(packed[:-3], coding, 10**6)
    with pytest.raises(ValueError, match="corrupt"):
        decode(b"\xff" * 40, coding, 10**6)
    assert 1000 < len(decode(pack(bytes(10**7)), coding, 1000)) < 10**5
