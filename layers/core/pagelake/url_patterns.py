"""URL Pattern matching (https://urlpattern.spec.whatwg.org), for conditions and crawls."""

import re
from collections.abc import Iterable, Mapping
from typing import cast

from urlpattern import URLPattern

PARTS = ("protocol", "username", "password", "hostname", "port", "pathname", "search", "hash", "baseURL")

_HOST = re.compile(r"((?:\*\.)?[\w-]+(?:\.[\w-]+)+)(?::(\d+))?(?=/)")
# The standard reads `*?` as an optional wildcard; whoever types `/list/*?page=*` means a query.
_QUERY_MARK = re.compile(r"\\\?|(?<![(})])\?(?![/{)]|$)")


class UrlPatterns:
    """Patterns given by their parts, or as text: `/products/*`, `*.pdf`, `https://shop.example/p/:id`."""

    def __init__(self, patterns: Iterable[str | Mapping[str, str]] = ()) -> None:
        self._patterns = [(pattern, _compile(pattern)) for pattern in patterns]

    def add(self, pattern: str | Mapping[str, str]) -> None:
        self._patterns.append((pattern, _compile(pattern)))

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def matches(self, url: str) -> bool:
        return self.first_match(url) is not None

    def first_match(self, url: str) -> str | Mapping[str, str] | None:
        """The first pattern that matches, as it was written."""
        for written, pattern in self._patterns:
            if pattern.test(url):
                return written
        return None


def _compile(pattern: str | Mapping[str, str]) -> URLPattern:
    written = _from_text(pattern.strip()) if isinstance(pattern, str) else _from_parts(pattern)
    try:
        return URLPattern(cast(str, written))
    except ValueError as error:
        advice = r"write \ before a literal + ? : ( ) { or }"
        raise ValueError(f"{pattern!r} is not a URL pattern ({error}); {advice}") from None


def _from_text(text: str) -> str | dict[str, str]:
    path, *query = _QUERY_MARK.split(text, maxsplit=1)
    search = "(.+)" if query == ["*"] else "".join(query)
    if "://" in path:
        return f"{path}\\?{search}" if query else path
    parts = {"search": search} if query else {}
    if host := _HOST.match(path):
        parts |= {"hostname": host[1], "port": host[2] or "*"}
        path = path[host.end() :]
    elif path.startswith("*") and "=" in path and "/" not in path and not query:
        return {"search": path}
    elif not path.startswith(("/", "*")) and (path or not query):
        raise ValueError(f'"{text}" can match no URL; start it with / or *, as in /products/*')
    return parts | {"pathname": path or "*"}


def _from_parts(parts: Mapping[str, str]) -> dict[str, str]:
    # The library passes over unknown parts, which would leave a pattern that matches everything.
    if not parts or any(part not in PARTS for part in parts):
        raise ValueError(f"a URL pattern has one or more of the keys {', '.join(PARTS)}, and no others")
    if "baseURL" not in parts and not parts.get("pathname", "/").startswith(tuple("/*{(:\\")):
        raise ValueError(f'the pathname "{parts["pathname"]}" can match no URL; start it with / or *')
    return dict(parts)
