"""Which of a job's near-duplicate pages survives, agreed between workers with no lock.

A page stores its signature, then joins one bucket for each band of it (locality-sensitive hashing).
Of two pages that share a bucket, at least the later one sees the other. A verdict is written once,
conditionally, and every step can be repeated, so neither a race nor a crash changes the outcome.
"""

import base64
import hashlib
import operator
from array import array
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, cast

from pagelake.extraction.page import Page
from pagelake.ports import Item, Key, Ports, State, update

# Verdicts stay for good, for reprocessing. Buckets matter only while pages still arrive.
BUCKET_SECONDS = 30 * 86400
# A bucket this full stands for a site's template. Leaving it keeps the cost of a page bounded.
MAX_MEMBERS = 24


class _Entry(NamedTuple):
    id: str
    url: str
    survives: bool


class Duplicates:
    def __init__(self, ports: Ports) -> None:
        self._ports = ports

    def original_of(self, page: Page, group: str, signature: Sequence[int], threshold: float) -> str | None:
        """The URL of the page that this one duplicates, or None if this one survives."""
        contest = Contest(self._ports.state, f"{page.job_id}#{group}", threshold)
        return contest.enter(page.page_url or page.url, signature, self._ports.now() + BUCKET_SECONDS)


class Contest:
    """The pages of one job under one `fingerprint` condition."""

    def __init__(self, state: State, name: str, threshold: float) -> None:
        self._state, self._name, self._threshold = state, name, threshold

    def enter(self, url: str, signature: Sequence[int], expires: float | None = None) -> str | None:
        # Sixteen bits of each hash compare as well as all 32, at half the size.
        short = array("H", (value & 0xFFFF for value in signature))
        # A page that comes again with other content, as after rendering, is judged afresh.
        own = _Entry(_digest(url.encode() + short.tobytes()), url, survives=False)
        bands = [self._key(f"bucket#{band}") for band in _bands(signature, self._threshold)]
        stored = self._state.get_many([self._key(own.id), *bands])
        entry = stored.pop(self._key(own.id), None)
        if entry and "original" in entry.value:
            return cast(str | None, entry.value["original"])
        members = {member for bucket in stored.values() for member in bucket.value["members"]}
        rivals = self._rivals(members, url, short)
        if not any(rival.survives for rival in rivals):
            value = {"url": url, "signature": base64.b64encode(short).decode()}
            self._state.create_many([] if entry else [Item(*self._key(own.id), value)])
            rivals += self._rivals(self._join(own.id, bands, stored, expires) - members, url, short)
        return self._decide(own.id, self._stronger_rival(own, rivals))

    def _rivals(self, members: set[str], url: str, signature: Sequence[int]) -> list[_Entry]:
        """The other URLs' entries that are near enough, and are not known to be duplicates themselves."""
        ids = {self._key(member): member for member in members}
        found = self._state.get_many(ids) if ids else {}
        return [
            _Entry(ids[key], item.value["url"], survives="original" in item.value)
            for key, item in found.items()
            if not item.value.get("original")
            and item.value["url"] != url
            and _similarity(signature, item.value["signature"]) >= self._threshold
        ]

    def _join(self, member: str, bands: list[Key], known: dict[Key, Item], expires: float | None) -> set[str]:
        """Join each bucket, and return everyone who was in one by then."""
        fresh = [Item(*key, {"members": [member]}, expires=expires) for key in bands if key not in known]
        founded = {(item.partition, item.key) for item in self._state.create_many(fresh)}
        seen: set[str] = set()
        for key in bands:
            full = key in known and len(known[key].value["members"]) >= MAX_MEMBERS
            if key not in founded and not full:
                update(self._state, *key, partial(_with_member, member, seen), expires)
        return seen

    def _stronger_rival(self, own: _Entry, rivals: list[_Entry]) -> str | None:
        """A survivor beats everyone. Between undecided pages the lower id wins, and writes that down."""
        for rival in sorted(rivals, key=lambda rival: (not rival.survives, rival.id)):
            if rival.survives or rival.id < own.id or self._decide(rival.id, own.url) is None:
                return rival.url
        return None

    def _decide(self, entry_id: str, original: str | None) -> str | None:
        """Write this verdict unless there is one already, and return the one that stands."""
        key = self._key(entry_id)
        while True:
            item = self._state.get(*key)
            value = item.value if item else {}
            if "original" in value:
                return cast(str | None, value["original"])
            # Nothing is compared with a duplicate, so it needs no signature.
            verdict = {"original": original} if original else {**value, "original": None}
            if self._state.replace(Item(*key, verdict), item.version if item else None):
                return original

    def _key(self, name: str) -> Key:
        # Spread over partitions, since a job's workers would all write to a single one.
        return f"duplicates#{self._name}#{name[-1]}", name


def _with_member(member: str, seen: set[str], bucket: dict[str, Any]) -> dict[str, Any] | None:
    members = bucket.get("members", [])
    seen.update(members)
    return None if member in members or len(members) >= MAX_MEMBERS else {"members": [*members, member]}


def _bands(signature: Sequence[int], threshold: float) -> Iterator[str]:
    """With 128 hashes, pages right at the threshold share a band more than 99 times in 100."""
    width = 8 if threshold >= 0.85 else 5 if threshold >= 0.72 else 4 if threshold >= 0.61 else 3
    for start in range(0, len(signature) - width + 1, width):
        yield _digest(array("L", [start, *signature[start : start + width]]).tobytes())
    # Equal pages meet here even if a template has filled all of their other buckets.
    yield _digest(array("L", signature).tobytes())


def _similarity(signature: Sequence[int], stored: str) -> float:
    matches: int = sum(map(operator.eq, signature, array("H", base64.b64decode(stored)), strict=True))
    return matches / len(signature)


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=10).hexdigest()
