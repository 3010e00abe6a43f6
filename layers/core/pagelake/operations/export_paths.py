"""A folder for each URL: readable, inside the export, and distinct even where file names ignore case."""

import hashlib
import re
from urllib.parse import unquote, urlsplit

PAGE_FILES = ("raw.html", "raw.md", "content.md", "metadata.json")
SUMMARY_FILE = "crawl_summary.json"
MAX_NAME_BYTES = 80
MAX_PATH_BYTES = 400

_PLAIN_NAME = re.compile(r"[a-z0-9_][a-z0-9_.-]*(?<!\.)")
_UNSAFE = re.compile(r"[^\w.-]+")
# Windows takes these for devices, whatever follows the dot.
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")


def origin_folder(url: str) -> str:
    """The host's name, with a mark for any scheme and port but the usual."""
    parts = urlsplit(url)
    name = _safe_name(parts.netloc)
    if parts.scheme == "https" and name == parts.netloc:
        return name
    return f"{name}~{_digest(f'{parts.scheme}://{parts.netloc}')}"


def page_folder(url: str, copy: int = 0) -> str:
    """The URL's path, with `index` after a closing slash. It depends on no other URL, so it stays the same.

    Where the path does not spell the URL exactly, it ends in `~` and a hash, which no exact one holds.
    """
    parts = urlsplit(url)
    *folders, last = parts.path.removeprefix("/").split("/")
    given = [*folders, last or "index"]
    names = [_safe_name(name) for name in given]
    path = "/".join(names)
    is_exact = names == given and last != "index" and "?" not in url and "#" not in url and not copy
    if is_exact and len(path) <= MAX_PATH_BYTES and all(map(_PLAIN_NAME.fullmatch, names)):
        return path
    return f"{_cut(path, MAX_PATH_BYTES).rstrip('/')}~{_digest(f'{copy} {url}')}"


def _safe_name(text: str) -> str:
    name = _cut(_UNSAFE.sub("-", unquote(text).lower()), MAX_NAME_BYTES).strip(".-")
    is_taken = not name or name in PAGE_FILES or name == SUMMARY_FILE or _DEVICE.match(name)
    return f"_{name}" if is_taken else name


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
