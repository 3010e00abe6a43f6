"""Sorts sample pages into kinds, such as listings and products, and tells the kinds apart by URL."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from pagelake import urls
from pagelake.html import Element
from pagelake.learn.names import classes_of
from pagelake.learn.regions import lineage
from pagelake.learn.samples import Sample
from pagelake.learn.view import View
from pagelake.url_patterns import UrlPatterns


@dataclass(slots=True)
class Kind:
    labelled: list[Sample] = field(default_factory=list)
    unlabelled: list[Sample] = field(default_factory=list)

    @property
    def samples(self) -> list[Sample]:
        return [*self.labelled, *self.unlabelled]


def kinds_of(samples: Sequence[Sample]) -> list[Kind]:
    """Kinds with examples come first. The rest are of pages that are like no page with examples."""
    kinds: list[Kind] = []
    for sample in (each for each in samples if each.record is not None):
        kind = next((k for k in kinds if any(_same_record(sample, other) for other in k.labelled)), None)
        if kind is None:
            kinds.append(kind := Kind())
        kind.labelled.append(sample)
    for sample in (each for each in samples if each.record is None):
        scores = [max(_kinship(sample.view, other.view) for other in kind.samples[:4]) for kind in kinds]
        if max(scores, default=0) >= 0.75:
            kinds[scores.index(max(scores))].unlabelled.append(sample)
        else:
            kinds.append(Kind(unlabelled=[sample]))
    return kinds


def path_patterns(kind: Kind, others: Sequence[Kind]) -> list[str]:
    """The widest patterns that take in the kind's URLs and no other kind's. Empty if there are none."""
    foreign = [sample.view.page.url for other in others for sample in other.samples]
    patterns = []
    for sample in kind.samples:
        options = _patterns_for(urls.path_of(sample.view.page.url))
        fitting = next(
            (p for p in options if not any(map(UrlPatterns([{"pathname": p}]).matches, foreign))), None
        )
        if fitting is None:
            return []
        patterns.append(fitting)
    return list(dict.fromkeys(patterns))


def marker(having: Sequence[View], lacking: Sequence[View]) -> str | None:
    """A CSS selector that matches on each of the first pages and on none of the others."""
    for depth in (0, 1, 2):
        common = set.intersection(*(_marks(view, depth) for view in having))
        for view in lacking:
            common -= _marks(view, depth)
        if common:
            heading = having[0].page.document.select_one("h1") if having[0].roots else None
            sure = (
                {mark for each in lineage(heading) for mark in _own_marks(each)}
                if heading is not None
                else ()
            )
            return min(common, key=lambda css: _frailty(css, sure))
    return None


def _frailty(css: str, around_heading: Collection[str]) -> tuple[bool, bool, bool, int, str]:
    """What holds the heading is on every page of a layout, while tags or reviews may be only on these."""
    return bool(re.search(r"[#.][\w-]*\d", css)), css not in around_heading, "#" not in css, len(css), css


def _marks(view: View, depth: int) -> set[str]:
    """Selectors of the page's elements: alone (0), below their parents (1), or after their siblings (2)."""
    marks = set()
    for element in (each for root in view.roots for each in root.select("body, body *")):
        earlier = (each for each in element.previous_siblings if isinstance(each, Element))
        other = element.parent if depth == 1 else next(earlier, None) if depth else None
        if not depth:
            marks.update(_own_marks(element))
        elif isinstance(other, Element):
            marks.update(f"{a} {'>+'[depth - 1]} {b}" for a in _own_marks(other) for b in _own_marks(element))
    return marks


def _own_marks(element: Element) -> list[str]:
    names = [f"#{element.attr('id') or ''}", *(f".{name}" for name in classes_of(element))]
    plain = [name for name in names if re.fullmatch(r"[#.][A-Za-z_][\w-]*", name)]
    return [element.tag + name for name in plain or [""]] if element.tag.isalnum() else plain


def _same_record(one: Sample, other: Sample) -> bool:
    own, theirs = set(one.record or ()), set(other.record or ())
    if one.is_rows != other.is_rows:
        return False
    if own <= theirs or theirs <= own or 2 * len(own & theirs) >= len(own | theirs):
        return True
    return _kinship(one.view, other.view) >= 1.2


def _kinship(one: View, other: View) -> float:
    """The share of markup in common, with a half more for URLs of one form."""
    own, theirs = _marks(one, 0), _marks(other, 0)
    shared = len(own & theirs) / len(own | theirs) if own | theirs else 1.0
    return shared + 0.5 * (_form(one.page.url) == _form(other.page.url)) - 0.1


def _form(url: str) -> tuple[int, str]:
    steps = urls.path_of(url).strip("/").split("/")
    return len(steps), re.sub(r"\d+", "0", steps[0]) if len(steps) > 1 else steps[0] and "*"


def _patterns_for(path: str) -> list[str]:
    steps = [re.sub(r"[:*?+(){}\\]", r"\\\g<0>", step) for step in path.split("/")[1:]]
    patterns = ["/" + "".join(f"{step}/" for step in steps[:count]) + "*" for count in range(1, len(steps))]
    # Named parts, unlike `*`, stop at a slash.
    for kept in range(len(steps)):
        parts = zip_longest(steps[:kept], steps)
        named = [fixed or (step and f":part{n}") for n, (fixed, step) in enumerate(parts, 1)]
        patterns.append("/" + "/".join(each or "" for each in named))
    numbered = "/".join(re.sub(r"\d+", "*", step) for step in steps)
    return [*patterns, f"/{numbered}", "/" + "/".join(steps)]
