"""Joins the records of a page's pieces, so that one seen in two of them is one record."""

import json
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any

Record = dict[str, Any]

_MOST_COMPARED = 50
"""An overlap holds fewer records than this, and the bound keeps merging linear."""


def merged(pieces: Sequence[Sequence[Record]], key: Sequence[str] = ()) -> list[Record]:
    """Records of one piece are never joined: the model saw them side by side, and gave both.

    Across pieces, records are one if they are equal, or if they have one key and no differing values.
    With no key, the same goes for a record of the piece just before, if only one can be meant.
    """
    result: list[Record] = []
    by_identity: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=_MOST_COMPARED))
    before: list[int] = []
    for records in pieces:
        taken: dict[int, None] = {}
        for record in records:
            alike = by_identity[_identity(record, key)]
            twin = next((n for n in alike if n not in taken and _agree(result[n], record)), None)
            if twin is None:
                near = [n for n in before[-_MOST_COMPARED:] if n not in taken and _is_part(result[n], record)]
                twin = near[0] if len(near) == 1 else len(result)
                alike.append(twin)
            if twin == len(result):
                result.append(record)
            else:
                result[twin] = _joined(result[twin], record)
            taken[twin] = None
        before = list(taken)
    return result


def is_blank(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(is_blank, value.values()))
    return value is None or value == "" or value == []


def _identity(record: Record, key: Sequence[str]) -> str:
    values = [record.get(name) for name in key]
    stated = values if key and not any(map(is_blank, values)) else _stated(record)
    return json.dumps(stated, sort_keys=True)


def _stated(record: Record) -> Record:
    return {name: value for name, value in record.items() if not is_blank(value)}


def _agree(one: Record, other: Record) -> bool:
    """Lists do not disagree: each piece sees only some of their items."""
    own, theirs = _stated(one), _stated(other)
    return all(
        own[name] == theirs[name] or isinstance(own[name], list) for name in own.keys() & theirs.keys()
    )


def _is_part(one: Record, other: Record) -> bool:
    """One is the other with values missing, as a cut leaves it. They must share more than a number."""
    small, large = sorted((_stated(one), _stated(other)), key=len)
    if not any(isinstance(value, str) and large.get(name) == value for name, value in small.items()):
        return False
    return len(small) < len(large) and small.keys() <= large.keys() and _agree(small, large)


def _joined(one: Record, other: Record) -> Record:
    joined = dict(one)
    for name, value in _stated(other).items():
        own = joined.get(name)
        if isinstance(own, list) and isinstance(value, list):
            joined[name] = own + [item for item in value if item not in own]
        elif is_blank(own):
            joined[name] = value
    return joined
