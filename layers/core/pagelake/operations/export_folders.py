"""Writes the lake's current documents as a folder for each page."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from pagelake.errors import MissingObjectError, PagelakeError, UsageError
from pagelake.extract.pages import page_of
from pagelake.extraction.documents.convert import to_markdown
from pagelake.extraction.documents.stated import Stated
from pagelake.extraction.documents.summary import HEURISTIC, summarise
from pagelake.extraction.outcome import ExtractionError
from pagelake.extraction.page import Page
from pagelake.isolation import isolated_map, untimed
from pagelake.operations.export_paths import PAGE_FILES, SUMMARY_FILE, origin_folder, page_folder
from pagelake.ports import Deployment, ObjectStore
from pagelake.raw.capture import Address
from pagelake.raw.reader import read_capture
from pagelake.tables.sql import literal

FORMAT_VERSION = 1
_ROWS_AT_ONCE = 64
_REMOTE_READERS = 8
_METADATA = (
    *("title", "links", "description", "keywords", "described_by", "language", "author", "date"),
    *("content_hash", "estimated_tokens", "processed_at"),
)

_Document = tuple[dict[str, Any], Page | None]
"""A row of `documents`, and the page that it was made from."""


class Exported(NamedTuple):
    url: str
    path: str
    has_raw: bool
    """False once retention has deleted the stored page, which raw.html and raw.md are made from."""


def export_folders(
    deployment: Deployment, folder: Path, host: str | None = None, heuristic: bool = False
) -> list[Exported]:
    """Afterwards `folder` mirrors the lake: pages of an earlier export that are now gone are removed."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file; documents go to a folder, and --table or --query to a file")
    chosen = f"d.page_host = {literal(host)}" if host else "TRUE"
    origins = _count_origins(deployment, chosen)
    if not origins:
        raise PagelakeError(
            f"the lake has no documents{f' from {host}' if host else ''}; they come from hosts with no map, "
            "or from a markdown step. To export records, give a file name and --table"
        )
    earlier = _earlier_paths(folder)
    write = partial(_write_page, folder, origins > 1, heuristic)
    pages = []
    for written in isolated_map(write, _lost, _documents(deployment, chosen), bytes_of=_size):
        if isinstance(written, Exception):
            raise written
        pages.append(written)
    pages.sort()
    for path in earlier.difference(page.path for page in pages):
        _remove_page(folder, path)
    _write_json(folder / SUMMARY_FILE, _summary(pages))
    return pages


def _count_origins(deployment: Deployment, chosen: str) -> int:
    origin = "regexp_extract(d.page_url, '^[^/]*//[^/]*')"
    result = deployment.query(
        f"SELECT count(DISTINCT {origin}) AS origins FROM documents AS d WHERE {chosen}"
    )
    return int(result.read_all()["origins"][0].as_py())


def _documents(deployment: Deployment, chosen: str) -> Iterator[_Document]:
    result = deployment.query(
        "SELECT d.*, p.raw_key, p.raw_offset, p.raw_length,"
        " row_number() OVER (PARTITION BY d.page_host, d.page_url ORDER BY d.row_index) - 1 AS nth"
        " FROM documents AS d LEFT JOIN pages AS p"
        f" ON p.page_host = d.page_host AND p.page_url = d.page_url AND p.job_id = d.job_id WHERE {chosen}"
    )
    read = partial(_stored_page, deployment.ports.objects)
    with ThreadPoolExecutor(_REMOTE_READERS) as pool:
        read_all = partial(pool.map, buffersize=2 * _REMOTE_READERS) if deployment.ports.remote else map
        for batch in result:
            for start in range(0, batch.num_rows, _ROWS_AT_ONCE):
                rows = batch.slice(start, _ROWS_AT_ONCE).to_pylist()
                yield from zip(rows, read_all(read, rows), strict=True)


def _size(document: _Document) -> int:
    return len(page.body) if (page := document[1]) else 0


def _lost(document: _Document, cause: str) -> Exception:
    return PagelakeError(f"{document[0]['page_url']} could not be exported: {cause}")


def _write_page(root: Path, by_origin: bool, heuristic: bool, document: _Document) -> Exported | Exception:
    """This runs in another process, so a failure to write is returned."""
    try:
        with untimed():
            return _write_files(root, by_origin, heuristic, *document)
    except OSError as error:
        return error


def _write_files(
    root: Path, by_origin: bool, heuristic: bool, row: dict[str, Any], page: Page | None
) -> Exported:
    url = row["page_url"]
    path = page_folder(url, row["nth"])
    path = f"{origin_folder(url)}/{path}" if by_origin else path
    folder = root / path
    folder.mkdir(parents=True, exist_ok=True)
    metadata = {"url": url, "crawled_at": row["fetched_at"], **{name: row[name] for name in _METADATA}}
    if page:
        (folder / "raw.html").write_bytes(page.body)
        (folder / "raw.md").write_bytes(_whole_page(page).encode())
    if heuristic and row["described_by"] != HEURISTIC:
        metadata |= summarise(Stated(page or Page(url, b"")), row["markdown"])._asdict()
    (folder / "content.md").write_bytes(row["markdown"].encode())
    _write_json(folder / "metadata.json", metadata)
    return Exported(url, path, page is not None)


def _stored_page(objects: ObjectStore, row: dict[str, Any]) -> Page | None:
    with suppress(MissingObjectError):
        if row["raw_key"]:
            return page_of(
                read_capture(objects, Address(row["raw_key"], row["raw_offset"], row["raw_length"]))
            )
    return None


def _whole_page(page: Page) -> str:
    try:
        return to_markdown(page, main=False)
    except ExtractionError:  # The document came from a hidden region that content_xpath named.
        return ""


def _summary(pages: list[Exported]) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "exported_at": datetime.now(UTC),
        "total_pages": len(pages),
        "urls": [page.url for page in pages],
        "pages": [page._asdict() for page in pages],
    }


def _earlier_paths(folder: Path) -> set[str]:
    """The page folders that the last export into this folder lists. Any other file there is not ours."""
    try:
        summary = orjson.loads((folder / SUMMARY_FILE).read_bytes())
        return {str(page["path"]) for page in summary["pages"]} if summary["format_version"] else set()
    except FileNotFoundError, ValueError, LookupError, TypeError:
        return set()


def _remove_page(root: Path, path: str) -> None:
    root = root.resolve()
    folder = (root / path).resolve()
    if root not in folder.parents:
        return
    for name in PAGE_FILES:
        (folder / name).unlink(missing_ok=True)
    with suppress(OSError):  # A folder that holds anything else stays.
        while folder != root:
            folder.rmdir()
            folder = folder.parent


def _write_json(path: Path, value: dict[str, Any]) -> None:
    path.write_bytes(
        orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_NAIVE_UTC | orjson.OPT_APPEND_NEWLINE)
    )
