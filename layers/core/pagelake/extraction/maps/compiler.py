"""Checks a map and compiles it, once, into a tree of fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from pagelake import html
from pagelake.config.problems import Collector, Problem, within
from pagelake.config.strict import validated
from pagelake.extraction.maps import steps
from pagelake.extraction.maps.compiled import CompiledMap
from pagelake.extraction.maps.fields import Attempt, Field, Object, Rooted, Value, Values
from pagelake.extraction.maps.lookups import Labelled, Lookup, Selected
from pagelake.extraction.maps.model import Item, Map, MapField, Root, Way
from pagelake.extraction.maps.rows import prepare_rows
from pagelake.extraction.maps.sources import Use, lookups_of, roots_of, stated
from pagelake.extraction.maps.unless import Screened
from pagelake.extraction.maps.visit import PAGE, Visit

if TYPE_CHECKING:
    from pagelake.extraction.page import Page

MAX_DEPTH = 20

_ONLY_FOR_VALUES = [*Way.model_fields, "fallback", "type"]


@dataclass(frozen=True, slots=True)
class _Setting:
    """Where in the map a field stands."""

    locale: str | None
    omits_missing: bool = False
    keeps_blanks: bool = True
    path: str = ""
    depth: int = 0
    in_json: bool = False


@dataclass(frozen=True, slots=True)
class CompiledField:
    field: Field

    def value(self, page: Page, node: html.Node | None = None) -> Any:
        """The field's value on the page, or with `node` as the item that it reads from."""
        return self.field.read(PAGE if node is None else node, Visit(page))


def compile_map(
    data: Mapping[str, Any] | Map, locale: str | None = None, keeps_blanks: bool = True
) -> CompiledMap:
    """Raises a Problem that holds every fault, each with its path inside `data`.

    Without `keeps_blanks`, a blank `first` match is null, so that it cannot pass for a required value.
    """
    model = data if isinstance(data, Map) else validated(Map, dict(data))
    top = _object(model.fields, _Setting(locale, model.missing == "omit", keeps_blanks))
    with within("rows"):
        rows = prepare_rows(top, model.rows) if model.rows else ()
    with within("when"):
        when = html.Selector(model.when) if model.when else None
    return CompiledMap(top, rows, when)


def compile_field(data: Mapping[str, Any], locale: str | None = None) -> CompiledField:
    """One field on its own, for trying candidates. It needs no name."""
    item = validated(Item, dict(data))
    return CompiledField(_field(item, _Setting(locale, path=item.name or "value")))


def _object(fields: Sequence[MapField], setting: _Setting) -> Object:
    compiled: dict[str, Field] = {}
    found, names = Collector(), set()
    for number, field in enumerate(fields):
        with found.within("fields", number):
            if field.name in names:
                raise Problem(
                    "another field has this name; a second way to find it goes under fallback", ("name",)
                )
            names.add(field.name)
            path = f"{setting.path}.{field.name}" if setting.path else field.name
            compiled[field.name] = _field(field, replace(setting, path=path, depth=setting.depth + 1))
    found.raise_any()
    return Object(setting.path, compiled, setting.omits_missing)


def _field(item: Item, setting: _Setting) -> Field:
    if setting.depth > MAX_DEPTH:
        raise Problem(f"fields may be nested at most {MAX_DEPTH} deep")
    if item.within:
        with within("within"):
            roots = roots_of(Root.model_validate({"select": item.within}), setting.in_json)
        inner = _field(item.model_copy(update={"within": None}), setting)
        absent = [] if item.all and item.default is None else item.default
        return Rooted(setting.path, roots, inner, first=True, default=absent)
    if item.root is None and item.item is None and item.fields is None:
        return _value(item, setting)
    for key in stated(item, _ONLY_FOR_VALUES):
        advice = (
            "name the repeated elements with root"
            if key in ("css", "xpath", "json")
            else "put it on a field inside"
        )
        raise Problem(f"{key} is for a single value, not an object or a list; {advice}", (key,))
    if item.root is not None:
        return _rooted(item, item.root, setting)
    if item.fields is None or item.item or item.all or item.first:
        raise Problem('missing key "root", which selects the elements that repeat')
    return _object(item.fields, setting)


def _rooted(item: Item, root: Root, setting: _Setting) -> Rooted:
    if (item.item is None) == (item.fields is None):
        raise Problem("a root needs either item or fields, to say what is read from each match")
    with within("root"):
        roots = roots_of(root, setting.in_json)
    inner = replace(setting, in_json=_gives_json(roots), depth=setting.depth + 1)
    if item.item is None:
        compiled: Field = _object(item.fields or (), inner)
    else:
        with within("item"):
            compiled = _field(item.item, inner)
    return Rooted(setting.path, roots, compiled, first=item.first, default=item.default)


def _gives_json(roots: Sequence[Lookup]) -> bool:
    return not isinstance(roots[0], Selected)


def _value(item: Item, setting: _Setting) -> Value:
    if item.all and item.first:
        raise Problem("give all or first, not both", ("first",))
    attempts = _attempts(item, item, setting)
    for number, way in enumerate(item.fallback):
        inherited = {"locale": way.locale or item.locale, "format": way.format or item.format}
        with within("fallback", number):
            attempts += _attempts(way.model_copy(update=inherited), item, setting)
    kind = Values if item.all else Value
    return kind(setting.path, attempts, item.default, item.first, item.first and setting.keeps_blanks)


def _attempts(way: Way, item: Item, setting: _Setting) -> list[Attempt]:
    lookups = lookups_of(way, Use(setting.in_json, spread=item.all, resolves=way.absolute is not False))
    if way.unless:
        if not all(isinstance(each, Selected | Labelled) for each in lookups):
            raise Problem("unless goes with css, xpath or label", ("unless",))
        reads_text = not (way.attribute or way.accessor or way.source)
        lookups = [Screened(each, way.unless, item.all, reads_text) for each in lookups]
    refinements = steps.steps_of(way, item.all)
    if item.type:
        refinements.append(steps.conversion(item.type, setting.locale))
    return [Attempt(lookup, refinements) for lookup in lookups]
