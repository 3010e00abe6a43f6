"""The absolute addresses of links and images."""

import re
from itertools import islice

from pagelake import urls
from pagelake.html import Element

_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-orig-src", "data-url")
_SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_CANDIDATE = re.compile(r"(?<![^\s,])([^\s,](?:\S*[^\s,])?)(?:\s+(\d+(?:\.\d+)?)[wx])?\s*(?:,|$)")
_PLACEHOLDER = re.compile(
    r"(?:^|[/_-])(?:blank|spacer|placeholder|transparent|pixel|lazy|loading|1x1)[\w-]*\.\w+$"
)
_LONGEST_SET = 4000
_RUNS_CODE = ("javascript:", "vbscript:", "data:", "blob:", "about:")


def link_target(link: Element, base: str) -> str | None:
    reference = (link.attr("href") or "").strip()
    return None if reference == "#" else _absolute(reference, base)


def image_source(image: Element, base: str) -> str | None:
    """Where the picture really is, looking past the placeholders of lazy loading."""
    if image.attr("width") in ("0", "1") or image.attr("height") in ("0", "1"):
        return None
    for name in _LAZY_SOURCES:
        if (lazy := image.attr(name)) and (source := _absolute(lazy, base)):
            return source
    source = _absolute(given, base) if (given := image.attr("src")) else None
    if source and not _PLACEHOLDER.search(source[-60:]):
        return source
    parent = image.parent
    alternatives = (
        parent.find_all("source") if isinstance(parent, Element) and parent.tag == "picture" else []
    )
    for holder in (image, *alternatives):
        for name in _SOURCE_SETS:
            if (candidates := holder.attr(name)) and (largest := _absolute(_largest(candidates), base)):
                return largest
    return _copy_for_no_scripts(image, base) or source


def _copy_for_no_scripts(image: Element, base: str) -> str | None:
    beside = (*islice(image.next_siblings, 2), *islice(image.previous_siblings, 2))
    copy = next(
        (node.find("img") for node in beside if isinstance(node, Element) and node.tag == "noscript"), None
    )
    return _absolute(source, base) if copy and (source := copy.attr("src")) else None


def _largest(source_set: str) -> str:
    candidates = _CANDIDATE.findall(source_set[:_LONGEST_SET]) if "data:" not in source_set else []
    return str(max(candidates, key=lambda each: float(each[1] or 1), default=("about:",))[0])


def _absolute(reference: str, base: str) -> str | None:
    if reference.startswith(_RUNS_CODE):
        return None
    url = urls.resolve(base, reference)
    return None if url is None or url.startswith(_RUNS_CODE) else url
