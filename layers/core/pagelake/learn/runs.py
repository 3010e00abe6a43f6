"""Lists that no one selector gives whole: some lines of an address block, or values from unlike places."""

from collections.abc import Iterator, Sequence

from pagelake.learn.rules import Case, Rule
from pagelake.learn.values import is_absent, is_same

_MOST_TRIED = 120


def narrowed(rules: Sequence[Rule], cases: Sequence[Case]) -> Iterator[Rule]:
    """For rules whose matches hold an example as an unbroken run, rules that keep only that run."""
    case = next(case for case in cases if not is_absent(case.wanted))
    for rule in [rule for rule in rules if rule.xpath][:_MOST_TRIED]:
        found, length = rule.value(case.view) or [], len(case.wanted)
        start = next((at for at in range(len(found)) if is_same(case.wanted, found[at : at + length])), None)
        if start is None or length == len(found):
            continue
        after = len(found) - start - length
        opening = [f"position() > {start}"] if start else []
        closings = {f"position() <= {start + length}": 1.6, f"position() <= last() - {after}": 1.7}
        for closing, cost in closings.items() if after else [("", 1.0)]:
            test = " and ".join([*opening, *filter(None, [closing])])
            way = {"xpath": f"({rule.xpath})[normalize-space()][{test}]"}
            yield Rule(rule.target, way, rule.cost + cost + 0.2 * start, "position")


def united(like: Rule, parts: Sequence[Rule]) -> Iterator[Rule]:
    """One rule for the first match of each part. `like` is any rule for the list."""
    if all(part.xpath for part in parts):
        way = {"xpath": " | ".join(f"({part.xpath})[normalize-space()][1]" for part in parts)}
        yield Rule(like.target, way, max(part.cost for part in parts) + 2.5, "position")
