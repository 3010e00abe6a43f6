"""Walks a map's fields and lists, mending each from pairs of an old page and its redesigned successor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from json import dumps, loads
from typing import Any, NamedTuple

from pagelake.learn import sales
from pagelake.learn.lists import candidate_roots, item_views
from pagelake.learn.repair.evidence import Evidence
from pagelake.learn.repair.verdict import LEAST_AGREEMENT, LEAST_HELD_OUT, Verdict, decide
from pagelake.learn.rules import Case, Target, compiled, read, written_field
from pagelake.learn.values import Type, folded, is_absent, scalars_in
from pagelake.learn.view import View

Written = Mapping[str, Any]

_MOST_ITEMS = 300
_MOST_ROOTS = 3
_MOST_SHOWN = 3
_KEPT_KEYS = ("description", "default", "type")


class Pair(NamedTuple):
    """A page or an item as it is now, and as it was under the map that then fitted it."""

    new: View
    old: View | None
    old_fields: Sequence[Written]
    held_out: bool

    def old_field(self, name: str) -> Written | None:
        return next((each for each in self.old_fields if each["name"] == name), None)

    def previous(self, name: str) -> Any:
        written = self.old_field(name)
        if written is None or self.old is None:
            return None
        stated = dumps({key: value for key, value in written.items() if key != "default"})
        return read(_compiled(stated, self.old.locale, self.old.is_json_item), self.old)


@dataclass(slots=True)
class Finding:
    path: str
    status: str
    detail: str
    samples: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Mender:
    types: Mapping[str, Type]
    """By field name: those that the schema converts to a number or a date, and does nothing else to."""
    findings: list[Finding] = field(default_factory=list)
    _data: set[str] = field(default_factory=set)
    """The earlier values of all fields, which therefore are no labels."""

    def mend(self, fields: Sequence[Written], pairs: Sequence[Pair], path: str = "") -> list[Written]:
        earlier = [pair.previous(each["name"]) for pair in pairs for each in fields]
        self._data.update(folded(str(value)) for value in scalars_in(earlier))
        mended = (self._mend(each, pairs, path + each["name"]) for each in fields)
        return [each for each in mended if each is not None]

    def _mend(self, written: Written, pairs: Sequence[Pair], path: str) -> Written | None:
        own = compiled(written, None, pairs[0].new.is_json_item)
        if own is not None and not own.reads_page:
            return written
        if not _inner_fields(written):
            return self._mend_value(written, pairs, path)
        if "root" in written and not written.get("first"):
            return self._mend_list(written, pairs, path)
        return self._mend_object(written, pairs, path)

    def _mend_value(self, written: Written, pairs: Sequence[Pair], path: str) -> Written | None:
        name = written["name"]
        previous = [pair.previous(name) for pair in pairs]
        many = any(isinstance(value, list) for value in previous)
        kind = written.get("type") or self.types.get(name)
        target = Target(name, kind, many, pairs[0].new.locale, frozenset(self._data))
        evidence = [Evidence(target, p.new, p.old, None, p.held_out) for p in pairs]
        for each, value in zip(evidence, previous, strict=True):
            each.previous = each.converted(value)
        verdict = decide({key: value for key, value in written.items() if key != "default"}, evidence)
        self.findings.append(_finding(path, verdict, evidence))
        if verdict.status != "repaired":
            return None if verdict.misleads else written
        # The schema does the converting, unless the map did before.
        rules = verdict.rules
        if sales.is_price(name, scalars_in(previous)):
            rules = sales.guarded(rules, [pair.new for pair in pairs])
        new = written_field(Target(name, None, many), rules)
        hints = {key: written[key] for key in ("locale", "format") if key in written and key not in new}
        return new | {key: written[key] for key in _KEPT_KEYS if key in written} | hints

    def _mend_object(self, written: Written, pairs: Sequence[Pair], path: str) -> Written | None:
        """An object's fields are sought on the whole page if the element that held them has gone."""
        name, start = written["name"], len(self.findings)
        if _root(written) and all(_scope_of(written, pair.new) is not pair.new for pair in pairs):
            inside = [_inside(pair, name)._replace(new=_scope_of(written, pair.new)) for pair in pairs]
            return _with_fields(written, self.mend(_inner_fields(written), inside, f"{path}."))
        fields = self.mend(_inner_fields(written), [_inside(pair, name) for pair in pairs], f"{path}.")
        if all(each.status == "intact" for each in self.findings[start:]) and not _root(written):
            return written
        return {"name": name, "fields": fields} if fields else None

    def _mend_list(self, written: Written, pairs: Sequence[Pair], path: str) -> Written | None:
        name, fields = written["name"], _inner_fields(written)
        listed = [_old_items(pair, name) for pair in pairs]
        order = sorted(range(len(pairs)), key=lambda number: (pairs[number].held_out, not listed[number]))
        cases = [Case(pairs[n].new, [record for _, record in listed[n]]) for n in order]
        attempts: list[tuple[int, int, Any, list[Written], list[Finding], str]] = []
        for root in candidate_roots(name, cases, loose=True, known=written["root"])[:_MOST_ROOTS]:
            items = []
            for number, part in zip(order, root.pairs, strict=True):
                olds = {id(record): pair for pair, record in listed[number]}
                unlisted = Pair(pairs[number].new, None, (), pairs[number].held_out)
                items += [olds.get(id(record), unlisted)._replace(new=view) for view, record in part]
            wanted = sum(len(listed[number]) for number in order if pairs[number].held_out)
            found = sum(item.held_out and item.old is not None for item in items)
            if root.written == written["root"] or found >= max(LEAST_HELD_OUT, LEAST_AGREEMENT * wanted):
                inner = Mender(self.types)
                mended = inner.mend(fields, items[:: len(items) // _MOST_ITEMS + 1], f"{path}.")
                broken = sum(each.status == "broken" for each in inner.findings)
                proof = f"it finds {found:,} of the {wanted:,} earlier items on pages it was not learned from"
                attempts.append((broken, len(attempts), root.written, mended, inner.findings, proof))
                if not broken or root.written == written["root"]:
                    break
        if not attempts or attempts[0][0] == len(fields) == min(attempts)[0]:
            return self._without_root(written, pairs, path, any(listed))
        _, _, new_root, mended, findings, proof = min(attempts)
        self.findings += [Finding(path, "repaired", proof)] * (new_root != written["root"]) + findings
        return _with_fields({**written, "root": new_root}, mended)

    def _without_root(self, written: Written, pairs: Sequence[Pair], path: str, had_items: bool) -> Written:
        if had_items:
            few = "a list needs two pages, to be proved on one it was not learned from"
            reason = few if len(pairs) < 2 else "no repeated element holds its earlier items"
            self.findings.append(Finding(path, "broken", reason))
        return written


def _finding(path: str, verdict: Verdict, evidence: Sequence[Evidence]) -> Finding:
    if verdict.status == "broken":
        dropped = "; its old rule now gives other values, so it is left out" if verdict.misleads else ""
        return Finding(path, "broken", verdict.reason + dropped)
    values = {each: h.values[each] for h in verdict.hearings[::-1] for each in h.sound}
    agreed = {each for hearing in verdict.hearings for each in hearing.agreed}
    known = [each for each in evidence if not is_absent(each.previous)]
    known = [each for each in known if each.held_out or verdict.status == "intact"]
    same = [each for each in known if each in agreed and not each.is_certain]
    changed = [each for each in known if each in values and each not in same]
    where = "" if verdict.status == "intact" else " on pages it was not learned from"
    detail = f"of {len(known):,} earlier values{where}, {len(same):,} are the same, {len(changed):,} changed"
    detail += f" and {len(known) - len(same) - len(changed):,} missing"
    shown = [f"{e.new.page.url}: {e.previous!r:.60} is now {values[e]!r:.60}" for e in changed[:_MOST_SHOWN]]
    return Finding(path, verdict.status, detail, shown if verdict.status == "repaired" else [])


def _old_items(pair: Pair, name: str) -> list[tuple[Pair, dict[str, Any]]]:
    """Each item of the old page's list, with its values as they should be sought."""
    written = pair.old_field(name)
    if written is None or pair.old is None or "root" not in written:
        return []
    fields = _inner_fields(written)
    items = [Pair(pair.new, view, fields, pair.held_out) for view in item_views(written["root"], pair.old)]
    records = [{each["name"]: item.previous(each["name"]) for each in fields} for item in items]
    return [(item, record) for item, record in zip(items, records, strict=True) if any(record.values())]


def _inside(pair: Pair, name: str) -> Pair:
    written = pair.old_field(name) or {}
    return pair._replace(old=pair.old and _scope_of(written, pair.old), old_fields=_inner_fields(written))


def _root(written: Written) -> Any:
    return written.get("within") or written.get("root")


def _scope_of(written: Written, view: View) -> View:
    return next(iter(item_views(_root(written), view) if _root(written) else ()), view)


def _inner_fields(written: Written) -> Sequence[Written]:
    return written.get("fields") or (written.get("item") or {}).get("fields") or ()


def _with_fields(written: Written, fields: Sequence[Written]) -> Written | None:
    if not fields:
        return None
    if "fields" in written:
        return {**written, "fields": fields}
    return {**written, "item": {**written["item"], "fields": fields}}


@lru_cache(maxsize=512)
def _compiled(written: str, locale: str | None, in_json: bool) -> Any:
    return compiled(loads(written), locale, in_json)
