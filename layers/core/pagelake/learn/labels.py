"""Selectors that reach a value from the fixed words beside it, such as "ISBN:" or a column's header."""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from pagelake import html
from pagelake.html import Element, Node, Text
from pagelake.learn.names import bare_name, names_of
from pagelake.learn.regions import lineage, mark_of
from pagelake.learn.routes import Route, is_counted, paths_down, sibling_step, surroundings
from pagelake.learn.values import folded
from pagelake.learn.view import View
from pagelake.learn.words import likeness
from pagelake.xpath import literal

_LONGEST_LABEL = 50
_LABEL_TAGS = ("th", "dt", "label", "b", "strong", "legend", "caption", "h2", "h3", "h4", "h5", "h6")
_EDGES = " :：\u200e\u200f"


class Label(NamedTuple):
    node: Text
    cost: float
    is_adjacent: bool
    is_repeated: bool
    """The page has the same words elsewhere, perhaps on the cards of other items."""

    @property
    def words(self) -> str:
        return html.collapse(self.node.data).strip(_EDGES)


def labels_near(first: Text, view: View, field: str, values: Collection[str]) -> list[Label]:
    """Texts that may be the label of a value that begins here. `values` are known to be data."""
    position = view.positions[first]
    before = [each for each in view.texts[max(position - 8, 0) : position][::-1] if _has_letters(each)]
    extra = {node: 0.7 * min(distance, 1) + 0.2 * distance for distance, node in enumerate(before[:4])}
    for heading in _headings(first, view):
        extra[heading] = min(extra.get(heading, 9), 0.6)
    for after in view.texts[position + 1 : position + 2]:
        extra.setdefault(after, 1.6 if not after.data.rstrip().endswith(":") else 3)
    labels = []
    for node, more in extra.items():
        text = html.collapse(node.data)
        if len(text) <= _LONGEST_LABEL and _has_letters(node) and folded(text) not in values:
            cost = label_cost(text, field, _looks(node, view)) + more
            labels.append(Label(node, cost, node in before[:1], view.text_counts[node.data.strip()] > 1))
    return labels


def label_cost(text: str, field: str, looks: float = 0) -> float:
    """`looks` is how much its markup makes it look like a label, up to 1."""
    meaning = likeness(field, text)
    looks = max(looks, text.rstrip().endswith((":", "：")), meaning if meaning > 0.8 else 0)
    has_number = bool(re.search(r"\d", text)) and not meaning
    wordy = 0.3 * max(len(text.split()) - 3, 0)
    return 2.9 - 1.7 * looks - 1.2 * meaning + 1.5 * has_number + wordy


def routes_from(label: Label, target: Node, view: View, field: str, many: bool) -> Iterator[Route]:
    ours: list[Node] = [label.node, *lineage(label.node)]
    theirs: list[Node] = [target, *lineage(target)] if isinstance(target, Text) else [*lineage(target)]
    common = next((each for each in ours[1:] if each in theirs[1:]), None)
    if common is None or target in ours or ours.index(common) > 6 or theirs.index(common) > 7:
        return
    own_branch, down = ours[: ours.index(common)], theirs[: theirs.index(common)][::-1]
    axis = "following" if down[0] in own_branch[-1].next_siblings else "preceding"
    rest = [each for each in down[1:] if isinstance(each, Element)]
    starts = list(_starts(label, own_branch, view, many))
    if label.is_repeated and isinstance(common, Element):
        exact = starts[0]._replace(xpath=starts[0].xpath.removeprefix("."))
        starts += [around.then(exact)._replace(basis="label") for around in surroundings(common, view, field)]
    for start in starts:
        for step in _across(own_branch[-1], down[0], axis, label, many):
            for path in paths_down(rest, field, many):
                yield start.then(step).then(path)
            if rest and (name := names_of(rest[-1], field)[0]).cost < 3:
                yield start.then(step).then(Route(f"//{name.xpath}", 0.2 + 0.1 * name.cost_for(field)))


def next_text_routes(label: Label, value: Text, view: View) -> Iterator[Route]:
    place = view.positions[value] - view.positions[label.node]
    test = f"normalize-space()={literal(_normalised(label.node.data))}"
    if view.is_page:
        # Dear, because where the value is missing it gives the next label.
        xpath = f"//text()[{test}]/following::text()[normalize-space()][{place}]"
        yield Route(xpath, label.cost + 1.8, basis="label")


def column_routes(target: Element, view: View, field: str, many: bool) -> Iterator[Route]:
    """A cell under a header. The header is tested at the cell's position, so a moved column gives nothing."""
    chain = lineage(target, view.scope)
    if (found := _cell_in(chain)) is None:
        return
    cell, column, table = found
    assert cell.parent is not None
    rows = table.select(":scope > * > tr")
    place = rows.index(cell.parent) if cell.parent in rows else 0  # type: ignore[arg-type]
    for header_row in dict.fromkeys([rows[0], rows[place - 1]]) if place else ():
        header = header_row.select_one(f":scope > :nth-child({column})")
        if header is None or not 0 < len(text := _normalised(header.text)) <= _LONGEST_LABEL:
            continue
        test = f"*[{column}][normalize-space()={literal(text)}]"
        if not view.is_page:
            xpath = f"self::tr[ancestor::table[1]/*/tr/{test}]/*[{column}]"
        elif header_row.parent == cell.parent.parent and header_row == rows[place - 1]:
            xpath = f"//tr[{test}]/following-sibling::tr{'' if many else '[1]'}/*[{column}]"
        else:
            xpath = f"//table[*/tr/{test}]/tbody/tr/*[{column}][self::td]"
        cost = label_cost(text, field, 0.8 * (header.tag == "th")) + 0.5
        paths = paths_down(chain[: chain.index(cell)][::-1], field, many)
        yield from map(Route(xpath, cost, basis="label").then, paths)


def column_label(first: Text, view: View) -> str | None:
    """The header above a cell, which the map's own `label` follows to whichever column it is in."""
    if not view.is_page or (found := _cell_in(lineage(first))) is None:
        return None
    _, column, table = found
    headers = table.select(":scope > * > tr:first-child:not(:has(> td)) > th")
    words = html.text_of(headers[column - 1]).strip(_EDGES) if column <= len(headers) else ""
    return words if 0 < len(words) <= _LONGEST_LABEL else None


def _cell_in(chain: list[Element]) -> tuple[Element, int, Element] | None:
    """The nearest cell, the number of its column, and its table."""
    cell = next((each for each in chain[:4] if each.tag == "td"), None)
    table = cell.closest("table") if cell is not None else None
    if cell is None or table is None or cell.parent is None:
        return None
    return cell, cell.parent.select(":scope > *").index(cell) + 1, table


def _starts(label: Label, branch: list[Node], view: View, many: bool) -> Iterator[Route]:
    """XPaths of the outermost node of the label's branch."""
    text = _normalised(label.node.data)
    start = "//" if view.is_page else ".//"
    whole = [each for each in branch if isinstance(each, Element) and _normalised(each.text) == text]
    if whole:
        node, ups = start + bare_name(whole[-1]).xpath, len(branch) - 1 - branch.index(whole[-1])
    else:
        holder = label.node.parent
        tag = bare_name(holder).xpath if isinstance(holder, Element) and holder != view.scope else None
        node, ups = f"{start}{tag}/text()" if tag else f"{start}text()", len(branch) - 1
    for test, cost in _tests(text, many):
        yield Route(f"{node}[{test}]{'/..' * ups}", label.cost + cost + 0.1 * ups, basis="label")


def _tests(text: str, many: bool) -> Iterator[tuple[str, float]]:
    yield f"normalize-space()={literal(text)}", 0.0
    if re.fullmatch(r"[a-z]{2,}[a-rt-z]s", text):
        # A unit after a number: "2 beds", but "1 bed".
        yield f"normalize-space()={literal(text)} or normalize-space()={literal(text[:-1])}", -0.06
    # "Director:" turns into "Directors:" on the page of a film with two.
    stem = re.sub(r"(?:\(s\)|(?<!s)s)?\W*$", "", re.split(r"(?<=\w) \(?\d", text)[0])
    if len(stem) >= 4 and stem != text:
        yield f"starts-with(normalize-space(), {literal(stem)})", -0.05 if many else 0.45


def _across(start: Node, target: Node, axis: str, label: Label, many: bool) -> Iterator[Route]:
    siblings = list(start.next_siblings if axis == "following" else start.previous_siblings)
    between = siblings[: siblings.index(target)]
    if isinstance(target, Element):
        step = sibling_step(start, target, axis)
        # Examples with one director each do not mean that no film has two.
        yield step._replace(cost=step.cost + 0.5 * (many and target.tag in ("a", "dd")))
        tag = bare_name(target).xpath
    else:
        place = sum(map(is_counted, between)) + 1
        counted = "[normalize-space()]" if any(isinstance(each, Text) for each in between) else ""
        yield Route(f"/{axis}-sibling::text(){counted}[{place}]", 0.1 + 0.7 * min(place - 1, 3))
        tag = "text()"
    if many and axis == "following":
        yield Route(f"/following-sibling::{tag}", 0.45 if tag == "dd" else 0.2)
        if isinstance(start, Element):
            own = f"normalize-space()={literal(_normalised(start.text))}"
            yield Route(
                f"/following-sibling::{tag}[preceding-sibling::{bare_name(start).xpath}[1][{own}]]", 0.4
            )


def _headings(first: Text, view: View) -> Iterator[Text]:
    """The opening text of each of the blocks around the value."""
    position = view.positions[first]
    for block in lineage(first, view.scope)[:5]:
        while position and block in view.texts[position - 1].ancestors:
            position -= 1
            if view.positions[first] - position > 40:
                return
        if view.texts[position] != first and _looks(view.texts[position], view):
            yield view.texts[position]


def _looks(node: Text, view: View) -> float:
    following = view.texts[view.positions[node] + 1 :][:1]
    if node.data.rstrip().endswith(":") or any(each.data.lstrip().startswith(":") for each in following):
        return 1.0
    around = lineage(node)[:2]
    marks = " ".join(each.attr("class") or "" for each in around).lower()
    if any(each.tag == "a" for each in around):
        return 0.0
    if re.search("label|key|term", marks) or any(each.tag in ("th", "dt", "label") for each in around):
        return 0.9
    if any(each.tag in _LABEL_TAGS or _opens_pair(node, each) for each in around):
        return 0.55
    return 0.4 * any(each.tag == "td" for each in around)


def _opens_pair(node: Text, row: Element) -> bool:
    """Rows of two texts each are a table of properties, whatever their tags and classes."""
    texts = list(islice(row.stripped_strings, 3))
    if len(texts) != 2 or texts[0] != node.data.strip():
        return False
    siblings = (each for each in islice(row.parent or (), 40) if isinstance(each, Element))
    return sum(mark_of(each) == mark_of(row) for each in siblings) > 2


def _has_letters(node: Text) -> bool:
    return any(map(str.isalpha, node.data))


def _normalised(text: str) -> str:
    """As XPath's normalize-space has it."""
    return re.sub(r"[ \t\r\n]+", " ", text).strip(" ")
