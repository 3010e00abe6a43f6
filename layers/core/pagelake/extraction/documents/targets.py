"""The absolute addresses of links and images."""

import re
from itertools import islice

from pagelake import urls
from pagelake.html import Element

_LAZY_SOURCES = (
    *("data-src", "data-lazy-src", "data-original", "data-lazy", "data-orig-src", "data-url"),
    *("data-lazyload", "data-echo", "data-srcset", "data-lazy-srcset"),
)
_LAZY = frozenset(_LAZY_SOURCES)
_CANDIDATE = re.compile(r"(?<![^\s,])([^\s,](?:\S*[^\s,])?)(?:\s+(\d+(?:\.\d+)?)[wx])?\s*(?:,|$)")
_PLACEHOLDER = re.compile(
    r"(?:^|[_-])(?:blank|spacer|placeholder|transparent|pixel|lazy|loading|1x1)[\w-]*\.\w+$"
)
_LONGEST_SET = 4000
_RUNS_CODE = ("javascript:", "vbscript:", "data:", "blob:", "about:")


def link_target(reference: str, base: str) -> str | None:
    return None if (reference := reference.strip()) == "#" else _absolute(reference, base)


def image_source(image: Element, base: str) -> str | None:
    """Where the picture really is, looking past the placeholders of lazy loading."""
    if not _LAZY.isdisjoint(image.attrs) and (source := _first_source(image, _LAZY_SOURCES, base)):
        return source
    if image.attr("width") in ("0", "1") or image.attr("height") in ("0", "1"):
        return None
    source = _absolute(given, base) if (given := image.attr("src")) else None
    if source and not _PLACEHOLDER.search(source[-60:].rpartition("/")[2]):
        return source
    parent = image.parent
    alternatives = (
        parent.find_all("source") if isinstance(parent, Element) and parent.tag == "picture" else []
    )
    for holder in (image, *alternatives):
        if largest := _first_source(holder, ("data-srcset", "data-lazy-srcset", "srcset"), base):
            return largest
    return _copy_for_no_scripts(image, base) or source


def is_only_copy(noscript: Element) -> bool:
    """Whether it holds a described picture and no more, which no lazy image beside it stands for."""
    image = noscript.select_one("img")
    if image is None or not image.attr("alt") or noscript.text.strip():
        return False
    beside = [each for each in _neighbours(noscript) if each.tag != "noscript"]
    return not any(each.tag == "img" or each.select_one("img") for each in beside)


def _first_source(image: Element, names: tuple[str, ...], base: str) -> str | None:
    for name in names:
        given = image.attr(name)
        if given and (source := _absolute(_largest(given) if name.endswith("srcset") else given, base)):
            return source
    return None


def _neighbours(element: Element) -> list[Element]:
    """The elements just after it and just before it."""
    sides = (islice(element.next_siblings, 2), islice(element.previous_siblings, 2))
    nearest = (next((node for node in side if isinstance(node, Element)), None) for side in sides)
    return [each for each in nearest if each is not None]


def _copy_for_no_scripts(image: Element, base: str) -> str | None:
    for beside in _neighbours(image):
        copy = beside.find("img") if beside.tag == "noscript" else None
        if copy and (copy.attr("alt") or "") in ("", image.attr("alt") or copy.attr("alt")):
            return _first_source(copy, ("src",), base)
    return None


def _largest(source_set: str) -> str:
    candidates = _CANDIDATE.findall(source_set[:_LONGEST_SET]) if "data:" not in source_set else []
    return str(max(candidates, key=lambda each: float(each[1] or 1), default=("about:",))[0])


def _absolute(reference: str, base: str) -> str | None:
    if reference.startswith(_RUNS_CODE):
        return None
    url = urls.resolve(base, reference)
    return None if url is None or url.startswith(_RUNS_CODE) else url
