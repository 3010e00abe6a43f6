"""Says, for each field, what matched or why nothing did."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from pagelake.extraction.maps.fields import Attempt, Field, Object, Rooted, Value
from pagelake.extraction.maps.lookups import Selected
from pagelake.extraction.maps.visit import Scope, Visit
from pagelake.schema.plain import plain, shown

Report = dict[str, Any]


def reports(field: Field, scopes: Sequence[Scope], visit: Visit) -> Iterator[Report]:
    """`scopes` are the page, or every item of the list that the field is in."""
    if isinstance(field, Object):
        for inner in field.fields.values():
            yield from reports(inner, scopes, visit)
    elif isinstance(field, Rooted):
        yield from _rooted_reports(field, scopes, visit)
    else:
        yield _value_report(field, scopes, visit)


def _rooted_reports(field: Rooted, scopes: Sequence[Scope], visit: Visit) -> Iterator[Report]:
    items = [item for scope in scopes for item in field.scopes(scope, visit)]
    if not items:
        causes = (f"{root.description}: {root.why_no_match(scopes[0], visit)}" for root in field.roots)
        yield {"field": field.path, "found": False, "value": None, "detail": "; ".join(causes)}
        return
    if not field.first:
        roots = " or ".join(root.description for root in field.roots)
        detail = f"{roots}: {_count(len(items), 'item')}"
        yield {"field": field.path, "found": True, "value": None, "detail": detail}
    yield from reports(field.item, items, visit)


def _value_report(field: Value, scopes: Sequence[Scope], visit: Visit) -> Report:
    winners = [_winner(field, scope, visit) for scope in scopes]
    hits = [(scope, attempt) for scope, attempt in zip(scopes, winners, strict=True) if attempt]
    parts = []
    if len(scopes) > 1:
        counts = Counter(attempt.lookup.description for _, attempt in hits)
        parts += [f"{name}: a value in {count} of {len(scopes)} items" for name, count in counts.items()]
        if any(_ignores_item(attempt) for _, attempt in hits):
            parts.append(
                "it starts at the top of the page, so every item gets the same value: start it with .//"
            )
    elif hits:
        scope, attempt = hits[0]
        matches = sum(1 for _ in attempt.lookup.matches(scope, visit))
        parts.append(f"{attempt.lookup.description}: {_count(matches, 'match')}")
    if None in winners:
        scope = scopes[winners.index(None)]
        causes = "; ".join(
            f"{each.lookup.description}: {_why_none(each, scope, visit)}" for each in field.attempts
        )
        parts.append(f"in the first without one, {causes}" if hits else causes)
        if field.default is not None:
            parts.append("the default is used")
    value = plain(field.read(hits[0][0] if hits else scopes[0], visit))
    return {"field": field.path, "found": bool(hits), "value": value, "detail": "; ".join(parts)}


def _winner(field: Value, scope: Scope, visit: Visit) -> Attempt | None:
    for attempt in field.attempts:
        alone = Value(field.path, [attempt], first=field.first)
        if alone.read(scope, visit) not in (None, "", [], {}):
            return attempt
    return None


def _why_none(attempt: Attempt, scope: Scope, visit: Visit) -> str:
    lookup = attempt.lookup
    values = [lookup.read(match, visit) for match in lookup.matches(scope, visit)]
    if not values:
        return lookup.why_no_match(scope, visit)
    matches = _count(len(values), "match")
    if all(value is None for value in values):
        return f"{matches}, without the attribute or text node that is asked for"
    filled = [value for value in values if value not in (None, "", [], {})]
    if filled and attempt.steps:
        return f"{matches}, but the regex does not fit {shown(filled[0])}"
    return f"{matches}, but {'the first is ' if filled else ''}empty"


def _ignores_item(attempt: Attempt) -> bool:
    return isinstance(attempt.lookup, Selected) and attempt.lookup.selector.expression.lstrip("(").startswith(
        "/"
    )


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 'es' if noun.endswith('ch') else 's'}"
