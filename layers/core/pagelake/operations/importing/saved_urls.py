"""Works out where saved pages came from. Without evidence, a page gets no URL."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from pagelake import html, urls
from pagelake.operations.importing.files import UNREADABLE, SavedPage, read_start

_HEAD_BYTES = 2**20
_COMMENT_BYTES = 16_384
_SAVED_FROM = re.compile(
    r"<!--\s*(?:saved from url=\(\d+\)|Page saved with SingleFile\s+url:)\s*(\S+?)(?:\s|-->)"
)
_CANONICAL = html.Selector("link[rel~=canonical i][href]")
_HOST_FOLDER = re.compile(r"(?:localhost|[a-z0-9-]+(?:\.[a-z0-9-]+)+)(?::\d+)?")
# Folders called pages.old or v1.2 look like hosts too, so other names need evidence.
_SURELY_HOST = re.compile(
    r"www\..+\..+|localhost|.+:\d+|\d+(\.\d+){3}|.+\.(com|org|net|edu|gov|io|example|(com?|org|ac|gov)\.[a-z]{2})"
)
_ADDED = re.compile(r"(/index)?\.html$|/$")
NO_URL = (
    "no URL: it has no saved-from comment or canonical link, and is in no folder named after its host;"
    " give --base-url"
)
SHARED_URL = (
    "no URL: other files have the same canonical link, so it cannot be this one's own; give --base-url"
)


class Origin(NamedTuple):
    url: str | None
    problem: str | None = None


class _Clues(NamedTuple):
    saved_from: str | None = None
    canonical: str | None = None
    placed: str | None = None
    """What the file's place says."""
    is_absolute: bool = False
    """The canonical link owes nothing to the place."""


def origins(pages: Sequence[SavedPage], base_url: str | None) -> Iterator[Origin]:
    """One for each page."""
    clues = [_clues(page, base_url) for page in pages]
    clues = [_respelled(clue) for clue in (clues if base_url else _with_stated_schemes(clues))]
    # Every page of a listing may name the first as canonical. Copies from other days have the same name.
    claims = defaultdict(set)
    for page, clue in zip(pages, clues, strict=True):
        for url in (clue.canonical, clue.placed):
            claims[url].add(clue.placed or page.path.name.removesuffix(".gz"))
    for clue in clues:
        # A query in a file's name is surely from its URL, and is what canonical links leave out.
        trusts_place = base_url or "?" in (clue.placed or "")
        is_own = clue.canonical and not trusts_place and len(claims[clue.canonical]) == 1
        url = clue.saved_from or (clue.canonical if is_own else clue.placed)
        yield Origin(url, None if url else SHARED_URL if clue.canonical else NO_URL)


def _clues(page: SavedPage, base_url: str | None) -> _Clues:
    try:
        start = read_start(page.path, _HEAD_BYTES)
    except UNREADABLE:
        return _Clues()
    comment = _SAVED_FROM.search(html.decode(start[:_COMMENT_BYTES], ""))
    if comment and (saved_from := _usable(comment[1])):
        return _Clues(saved_from)
    placed = _under(base_url, page.path.relative_to(page.root).parts) if base_url else _in_mirror(page, start)
    document = html.parse(start)
    if (link := _CANONICAL.first(document)) is None or not (href := str(link.attr("href") or "").strip()):
        return _Clues(placed=placed)
    absolute, relative = (
        _usable(urls.resolve(html.base_url(document, url or "about:blank"), href) or "")
        for url in (None, placed)
    )
    return _Clues(None, absolute or relative, placed, bool(absolute))


def _with_stated_schemes(clues: Sequence[_Clues]) -> Iterator[_Clues]:
    """A mirror's folders have no scheme, so a host gets that of its canonical links."""
    stated = (urls.origin_of(clue.canonical) for clue in clues if clue.canonical and clue.is_absolute)
    known = {origin.partition("://")[2]: origin for origin in sorted(set(stated))}

    def restated(url: str | None) -> str | None:
        if url is None:
            return None
        origin = urls.origin_of(url)
        return known.get(origin.partition("://")[2], origin) + url.removeprefix(origin)

    for clue in clues:
        canonical = clue.canonical if clue.is_absolute else restated(clue.canonical)
        yield clue._replace(canonical=canonical, placed=restated(clue.placed))


def _in_mirror(page: SavedPage, start: bytes) -> str | None:
    """`wget -r` saves a URL as host/path."""
    if page.by_browser:
        return None
    folder = page.root.resolve()
    parts, folder = (folder.name, *page.path.relative_to(page.root).parts), folder.parent
    for number, name in enumerate(parts[:-1], 1):
        folder /= name
        if _is_host(folder, start):
            with suppress(urls.BadUrlError):
                return _under(urls.from_user(name), parts[number:])
    return None


def _is_host(folder: Path, start: bytes) -> bool:
    name = folder.name
    if not _HOST_FOLDER.fullmatch(name):
        return False
    return (
        bool(_SURELY_HOST.fullmatch(name))
        or f"://{name}/".encode() in start
        or (folder / "robots.txt").is_file()
    )


def _under(base: str, parts: Sequence[str]) -> str | None:
    path = quote(os.fsencode("/".join(parts).removesuffix(".gz")), safe="/?&=%:@,;+!$'()*[]|")
    return _usable(re.sub(r"/index\.html(?=\?|$)", "/", f"{base.removesuffix('/')}/{path}"))


def _respelled(clue: _Clues) -> _Clues:
    """A file's name may have gained .html or index.html. The canonical link can tell."""
    if clue.placed and clue.canonical and _ADDED.sub("", clue.placed) == _ADDED.sub("", clue.canonical):
        return clue._replace(placed=clue.canonical)
    return clue


def _usable(text: str) -> str | None:
    with suppress(urls.BadUrlError):
        url = urls.normalise(text)
        return None if urls.has_credentials(url) else url
    return None
