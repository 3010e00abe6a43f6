"""What has been learned for one host, schema, scope and cache tag. It only ever grows."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Self

from pagelake.extraction.asking.pages import Layout, likeness, packed, unpacked
from pagelake.extraction.maps.compiled import CompiledMap
from pagelake.extraction.maps.compiler import compile_map

MAX_FAILURES = 40
MAX_FAILURES_A_JOB = 10
MAX_REVIEWS_A_JOB = 3
# With these, the fullest shelf fits in one item of the state store.
_MOST_KNOWN_MARKS = 1200
_MOST_JOBS = 500
_SAME_LAYOUT = 0.9


@dataclass
class Variant:
    map: dict[str, Any]
    filled: frozenset[str]
    """The fields that it found on the pages that proved it."""
    absent: frozenset[str] = frozenset()
    """The fields that the model has seen pages go without."""
    known: Layout = frozenset()
    """The markup of the pages that either of those is known for."""

    def compiled(self, locale: str | None) -> CompiledMap:
        return _compiled(self._text, locale)

    @cached_property
    def _text(self) -> str:
        return json.dumps(self.map)

    def explains(self, gaps: frozenset[str], layout: Layout) -> bool:
        """A value can have moved only to markup that has not been seen, or if it was never missing before."""
        return gaps <= self.absent and layout <= self.known

    def excuse(self, gaps: frozenset[str], layout: Layout) -> None:
        self.absent |= gaps
        if len(self.known) < _MOST_KNOWN_MARKS:
            self.known |= layout


@dataclass(frozen=True, slots=True)
class Failure:
    """A layout that got no map, so that it is not paid for again."""

    layout: Layout
    reason: str
    job_id: str
    terms: str
    """A hash of the step's parameters: with other ones, it is worth another try."""

    def covers(self, layout: Layout, job_id: str) -> bool:
        """In a later job, only if no markup is new: a redesign may change little."""
        return likeness(layout, self.layout) >= _SAME_LAYOUT and (
            job_id == self.job_id or layout <= self.layout
        )


@dataclass
class Shelf:
    variants: list[Variant] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    reviews: dict[str, int] = field(default_factory=dict)
    """How often each job has had the model look at pages with a field missing."""

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> Self:
        variants = [
            Variant(
                each["map"], frozenset(each["filled"]), frozenset(each["absent"]), unpacked(each["known"])
            )
            for each in data.get("variants", ())
        ]
        failures = [Failure(unpacked(layout), *rest) for layout, *rest in data.get("failures", ())]
        return cls(variants, failures, dict(data.get("reviews", {})))

    def data(self) -> dict[str, Any]:
        return {
            "variants": [
                {
                    "map": v.map,
                    "filled": sorted(v.filled),
                    "absent": sorted(v.absent),
                    "known": packed(v.known),
                }
                for v in self.variants
            ],
            "failures": [[packed(f.layout), f.reason, f.job_id, f.terms] for f in self.failures],
            "reviews": self.reviews,
        }

    def why_not(self, layout: Layout, job_id: str, terms: str) -> str | None:
        """Why no map is to be asked for."""
        failures = [each for each in self.failures if each.terms == terms]
        if earlier := next((each for each in failures if each.covers(layout, job_id)), None):
            return earlier.reason
        if (
            sum(each.job_id == job_id for each in failures) >= MAX_FAILURES_A_JOB
            or len(failures) >= MAX_FAILURES
        ):
            return (
                "too many layouts have given none; keep other pages out with conditions, and change cache_tag"
            )
        return None

    def add_failure(self, failure: Failure) -> None:
        """Those under other terms make room, as they are no longer looked at."""
        self.failures.append(failure)
        if len(self.failures) > MAX_FAILURES:
            self.failures = [each for each in self.failures if each.terms == failure.terms]

    def may_review(self, job_id: str) -> bool:
        return self.reviews.get(job_id, 0) < MAX_REVIEWS_A_JOB and len(self.reviews) < _MOST_JOBS


@lru_cache(maxsize=4096)
def _compiled(text: str, locale: str | None) -> CompiledMap:
    return compile_map(json.loads(text), locale)
