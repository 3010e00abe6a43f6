"""Compiles the long and short forms of a source into the same lookups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from pagelake import html
from pagelake.config.problems import Place, Problem, within
from pagelake.extraction.maps import accessors
from pagelake.extraction.maps.lookups import Constant, FromContext, Labelled, Lookup, Selected
from pagelake.extraction.maps.model import Accessor, Root, Source, SourceParams, Way

_PARAMS = {
    "xpath": {"expressions", "selectors"},
    "selector": {"expressions", "selectors"},
    "json": {"selectors", "expression", "variable"},
    "label": {"selectors", "labels"},
}
_SHORT_FORMS = ("css", "xpath", "cel", "label", "variable")


@dataclass(frozen=True, slots=True)
class Use:
    """What the lookups are for."""

    in_json: bool
    """They read from an item of a list that is rooted in JSON."""
    spread: bool = False
    """The elements of a JSON array are wanted one by one."""
    resolves: bool = True
    """`href` and `src` come out absolute."""


@dataclass(frozen=True, slots=True)
class _Entry:
    expression: str
    kind: str | None
    accessor: Accessor | None
    place: Place

    def selector(self) -> html.Selector:
        with within(*self.place):
            return html.Selector(self.expression, self.kind)


def stated(model: BaseModel, keys: Sequence[str]) -> list[str]:
    """Which of these keys the user gave, as the user spells them."""
    return ["json" if key == "cel" else key for key in keys if key in model.model_fields_set]


def lookups_of(way: Way, use: Use) -> list[Lookup]:
    _refuse_mixtures(way)
    accessor = Accessor(type="attribute", name=way.attribute) if way.attribute else way.accessor
    if way.source:
        return [each for n, source in enumerate(way.source) for each in _long(source, n, accessor, use)]
    if way.context is not None:
        return [FromContext(way.context)]
    if way.constant is not None:
        return [Constant(way.constant)]
    entries = [*_entries(way.css, "css", accessor, "css"), *_entries(way.xpath, "xpath", accessor, "xpath")]
    if way.label:
        return _labelled(way.label, entries, use, ("label",))
    if way.cel:
        return _from_json(way.cel, entries, way.variable, use, ("json",))
    if not entries and (accessor or way.regex):
        if use.in_json and not accessor:
            return _from_json(["data"], [], None, use, ("regex",))
        entries = [_Entry(".", "xpath", accessor, ("attribute",))]
    if not entries:
        raise Problem("say where the value is, with css, xpath, json, label, context, constant or source")
    return _selected(entries, use)


def roots_of(root: Root, in_json: bool) -> list[Lookup]:
    use = Use(in_json, spread=True)
    accessor = Accessor(type="attribute", name=root.attribute) if root.attribute else None
    if stated(root, ["kind", "params"]):
        if clash := stated(root, ["select", "css", "xpath", "cel", "variable", "attribute"]):
            raise Problem(f"give {clash[0]} or kind and params, not both", (clash[0],))
        lookups = _extractor(root.kind or "selector", root.params, None, use)
    else:
        entries = [
            *_entries(root.select, None, accessor, "select"),
            *_entries(root.css, "css", accessor, "css"),
            *_entries(root.xpath, "xpath", accessor, "xpath"),
        ]
        if root.cel:
            return _from_json(root.cel, entries, root.variable, use, ("json",))
        if not entries or root.variable or root.attribute:
            raise Problem("a root needs css, xpath or json; variable and attribute go with json")
        lookups = _selected(entries, use)
    for each in lookups:
        if isinstance(each, Selected) and each.selector.gives_text:
            raise Problem(f"a root selects elements, but {each.selector.expression!r} gives text")
    return lookups


def _refuse_mixtures(way: Way) -> None:
    given = stated(way, ["source", "context", "constant"]) + stated(way, _SHORT_FORMS)[:1]
    for clash in (
        given,
        stated(way, ["cel", "label"]),
        stated(way, ["attribute", "accessor"]),
        stated(way, ["label", "context", "constant"])[:1] + stated(way, ["attribute", "accessor"]),
        [] if way.cel or way.label else stated(way, ["css", "xpath"]),
    ):
        if len(clash) > 1:
            message = f"{clash[0]} and {clash[1]} do not go together; another way to try goes under fallback"
            raise Problem(message, (clash[1],))
    if way.cel and way.attribute and not (way.css or way.xpath):
        raise Problem(
            "JSON in an attribute needs css or xpath; an item's own element is :scope", ("attribute",)
        )
    if way.variable and not way.cel:
        raise Problem("variable goes with json, which says what to take from it", ("variable",))


def _long(source: Source, number: int, accessor: Accessor | None, use: Use) -> list[Lookup]:
    with within("source", number):
        needs = {"extractor": ["kind", "params"], "context": ["key"], "constant": ["value"]}[source.type]
        if stated(source, ["kind", "params", "key", "value"]) != needs:
            raise Problem(f"a source of type {source.type} takes {' and '.join(needs)}")
        if source.kind:
            return _extractor(source.kind, source.params, accessor, use)
        return [FromContext(source.key) if source.key is not None else Constant(source.value)]


def _extractor(kind: str, params: SourceParams, accessor: Accessor | None, use: Use) -> list[Lookup]:
    with within("params"):
        for key in sorted(params.model_fields_set - _PARAMS[kind]):
            raise Problem(f"kind {kind} takes {' or '.join(sorted(_PARAMS[kind]))}, not {key}", (key,))
        language = "xpath" if kind == "xpath" else None
        entries = [
            *_entries(params.expressions, language, accessor, "expressions"),
            *(
                _Entry(each.expression, language, each.accessor or accessor, ("selectors", number))
                for number, each in enumerate(params.selectors)
            ),
        ]
        if kind == "json" and params.expression:
            return _from_json([params.expression], entries, params.variable, use, ("expression",))
        if kind == "label" and params.labels:
            return _labelled(params.labels, entries, use, ("labels",))
        if kind in ("xpath", "selector") and entries:
            return _selected(entries, use)
        needed = {"json": "expression", "label": "labels", "xpath": "expressions", "selector": "selectors"}
        raise Problem(f'missing key "{needed[kind]}"')


def _entries(
    expressions: Sequence[str], kind: str | None, accessor: Accessor | None, key: str
) -> Iterator[_Entry]:
    return (_Entry(each, kind, accessor, (key, number)) for number, each in enumerate(expressions))


def _selected(entries: Sequence[_Entry], use: Use) -> list[Lookup]:
    _require_tree(use, entries[0].place)
    lookups: list[Lookup] = []
    for entry in entries:
        selector = entry.selector()
        with within(*entry.place):
            lookups.append(Selected(selector, accessors.reader(entry.accessor, selector, use.resolves)))
    return lookups


def _labelled(labels: Sequence[str], entries: Sequence[_Entry], use: Use, place: Place) -> list[Lookup]:
    _require_tree(use, place)
    regions = [entry.selector() for entry in entries]
    with within(*place):
        return [Labelled(label, regions) for label in labels]


def _from_json(
    expressions: Sequence[str], entries: Sequence[_Entry], variable: str | None, use: Use, place: Place
) -> list[Lookup]:
    from pagelake.extraction.maps.embedded import FromJson

    if entries or variable:
        _require_tree(use, place)
    holders = [(entry.selector(), entry.accessor.name if entry.accessor else None) for entry in entries]
    with within(*place):
        return [
            FromJson(each, holders, variable, of_item=use.in_json, spread=use.spread) for each in expressions
        ]


def _require_tree(use: Use, place: Place) -> None:
    if use.in_json:
        raise Problem("this list's items are JSON, so its fields are read with json: data.…", place)
