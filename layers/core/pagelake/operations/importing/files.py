"""Finds the WARC files and saved pages among the paths that a user names."""

import gzip
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pagelake import html
from pagelake.errors import UsageError

UNREADABLE = (OSError, EOFError, zlib.error)
_SNIFFED_BYTES = 2048
_WARC_NAME = re.compile(r"\.warc(\.gz)?$", re.IGNORECASE)
_PAGE_NAME = re.compile(r"\.(x?html?|shtml)(\.gz)?$", re.IGNORECASE)
_PAGE_START = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*+<(!doctype html|html|head|body)\b", re.I | re.S
)
_FRAGMENT_START = re.compile(r"\s*<(title|meta|h1|div|main|p|table|ul|a)[\s>]", re.IGNORECASE)
# What browsers add to a page's name for the folder of its pictures, scripts and frames.
_RESOURCES = re.compile(
    r"(.+)[_.-](files|dateien|fichiers|archivos|arquivos|ficheiros|bestanden|file|filer|pliki|soubory|tiedostot)",
    re.IGNORECASE,
)


class SavedPage(NamedTuple):
    path: Path
    root: Path
    """The folder that the user named, or for a file its own."""
    by_browser: bool = False
    """It has a folder of resources, so its name is a title and no part of a URL."""


@dataclass
class Files:
    warcs: list[Path] = field(default_factory=list)
    pages: list[SavedPage] = field(default_factory=list)
    passed_over: list[Path] = field(default_factory=list)


def find_files(paths: Sequence[Path], lake: Path | None = None) -> Files:
    """Raises UsageError for a path that has nothing to import, before anything is."""
    files = Files()
    for path in paths:
        before = len(files.warcs) + len(files.pages)
        if lake and path.resolve().is_relative_to(lake.resolve()):
            raise UsageError(
                f"{path} is in the lake: `pagelake import` with no path reads what is under raw/"
            )
        if path.is_dir():
            for page in _walk(path, lake and lake.resolve()):
                _sort(page, files)
        elif path.is_file():
            _sort(SavedPage(path, path.parent), files)
        else:
            raise UsageError(f"{path} is {'no file or folder' if path.exists() else 'not there'}")
        if len(files.warcs) + len(files.pages) == before:
            raise UsageError(f"{path} {'holds no' if path.is_dir() else 'is no'} WARC file or HTML page")
    return files


def read_start(path: Path, length: int) -> bytes:
    """Up to `length` bytes, after any gzip. Raises one of UNREADABLE."""
    with path.open("rb") as stream:
        return (gzip.GzipFile(fileobj=stream) if stream.peek(2)[:2] == b"\x1f\x8b" else stream).read(length)


def _walk(root: Path, lake: Path | None) -> Iterator[SavedPage]:
    def refuse(error: OSError) -> None:
        raise UsageError(f"cannot read {error.filename}: {error.strerror}")

    for folder, folders, names in os.walk(root, onerror=refuse):
        stems = {name: _PAGE_NAME.sub("", name) for name in names if _PAGE_NAME.search(name)}
        resources = _resource_folders(folders, set(stems.values()))
        kept = (name for name in _visible(folders) if name not in resources)
        folders[:] = [name for name in kept if Path(folder, name).resolve() != lake]
        owners = set(resources.values())
        for name in _visible(names):
            if (path := Path(folder, name)).is_file():
                yield SavedPage(path, root, stems.get(name) in owners)


def _visible(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))


def _resource_folders(folders: Iterable[str], stems: set[str]) -> dict[str, str]:
    return {name: found[1] for name in folders if (found := _RESOURCES.fullmatch(name)) and found[1] in stems}


def _sort(page: SavedPage, files: Files) -> None:
    name = page.path.name
    if _WARC_NAME.search(name):
        return files.warcs.append(page.path)
    if _PAGE_NAME.search(name):
        return files.pages.append(page)
    try:
        start = read_start(page.path, _SNIFFED_BYTES)
    except UNREADABLE:
        start = b""
    if start.startswith(b"WARC/"):
        return files.warcs.append(page.path)
    # wget names a page after its URL, which may have any ending or none.
    text = html.decode(start, "")
    if _PAGE_START.match(text) or (not page.path.suffix and _FRAGMENT_START.match(text)):
        return files.pages.append(page)
    return files.passed_over.append(page.path)
