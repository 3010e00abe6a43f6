"""crawl4ai's JSON CSS and XPath schemas, translated into our maps."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from pagelake import html, xpath
from pagelake.config.problems import Collector, Problem, within
from pagelake.config.strict import Strict, validated
from pagelake.config.wording import nearest
from pagelake.regexes import Pattern

_ITEMS = "baseSelector"
_CONTAINERS = ("nested", "list", "nested_list")

Type = Literal["text", "attribute", "html", "regex", "nested", "list", "nested_list", "computed"]


class _Open(Strict):
    """crawl4ai ignores keys that it does not know, and generated schemas are full of them."""

    model_config = ConfigDict(extra="allow")


class _Field(_Open):
    name: str
    type: Annotated[
        list[Type], BeforeValidator(lambda v: v if isinstance(v, list) else [v]), Field(min_length=1)
    ]
    selector: str | None = None
    attribute: str | None = None
    pattern: str | None = None
    group: int | str | None = None
    transform: Literal["lowercase", "uppercase", "strip"] | None = None
    default: Any = None
    source: str | None = None
    fields: list[_Field] | None = None


class _Schema(_Open):
    base_selector: str = Field(alias="baseSelector")
    base_fields: list[_Field] = Field(default_factory=list, alias="baseFields")
    fields: list[_Field]


def is_crawl4ai(data: Any) -> bool:
    return isinstance(data, dict) and "baseSelector" in data


def translate(data: dict[str, Any]) -> dict[str, Any]:
    """The map that gives the schema's records. Problems are placed in the schema as it was written."""
    schema = validated(_Schema, data)
    _refuse_misspellings(schema, ["baseFields"])
    found = Collector()
    by_xpath = html.is_xpath(schema.base_selector)
    with found.within("baseSelector"):
        html.Selector(schema.base_selector)
    fields = []
    for key, group in (("baseFields", schema.base_fields), ("fields", schema.fields)):
        with found.within(key):
            fields += _fields(group, by_xpath)
    found.raise_any()
    items = {"name": _ITEMS, "root": schema.base_selector, "fields": _last_of_each_name(fields)}
    return {"rows": _ITEMS, "missing": "omit", "fields": [items]}


def _fields(fields: list[_Field], by_xpath: bool) -> list[dict[str, Any]]:
    found, translated = Collector(), []
    for number, field in enumerate(fields):
        with found.within(number):
            translated.append(_field(field, by_xpath))
    found.raise_any()
    return translated


def _last_of_each_name(fields: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A later field overwrites an earlier one of its name, unless it finds nothing."""
    by_name: dict[str, dict[str, Any]] = {}
    for field in fields:
        earlier = by_name.get(field["name"])
        if earlier and not {"root", "within"} & {*earlier, *field} and "default" not in field:
            way = {
                key: value
                for key, value in earlier.items()
                if key not in ("name", "first", "default", "fallback")
            }
            field = field | {
                "fallback": [way, *earlier.get("fallback", [])],
                "default": earlier.get("default"),
            }
        by_name[field["name"]] = field
    return list(by_name.values())


def _field(field: _Field, by_xpath: bool) -> dict[str, Any]:
    if "computed" in field.type:
        message = "a computed field runs Python; compute it with CEL in the schema (see docs/schemas.md)"
        raise Problem(message, ("type",))
    _refuse_misspellings(field, [key for key in _Field.model_fields if key not in field.model_fields_set])
    with within("selector"):
        selector = _selector(field.selector, by_xpath)
    ours: dict[str, Any] = {"name": field.name}
    if field.source:
        with within("source"):
            ours["within"] = _sibling(field.source)
    if field.type[0] in _CONTAINERS:
        return ours | _container(field, selector, by_xpath)
    ours |= {selector.kind: selector.expression, "first": True} | _reading(field, selector)
    return ours | field.model_dump(include={"default", "transform"}, exclude_none=True)


def _container(field: _Field, selector: html.Selector, by_xpath: bool) -> dict[str, Any]:
    if len(field.type) > 1 or field.fields is None:
        raise Problem(f"type {field.type[0]} stands alone, and needs fields", ("type",))
    with within("fields"):
        fields = _last_of_each_name(_fields(field.fields, by_xpath))
    ours = {"root": {selector.kind: selector.expression}, "fields": fields}
    return ours | {"first": True, "default": {}} if field.type == ["nested"] else ours


def _reading(field: _Field, selector: html.Selector) -> dict[str, Any]:
    reads = [step for step in field.type if step != "regex"]
    if len(reads) > 1 or (reads and reads[0] != field.type[0]) or set(reads) & set(_CONTAINERS):
        raise Problem("a list of types is one of text, attribute or html, and then regex", ("type",))
    ours: dict[str, Any] = {}
    if reads == ["attribute"] and not selector.gives_text:
        if not field.attribute:
            raise Problem('missing key "attribute"')
        ours["attribute"] = field.attribute
    elif reads == ["html"] and not selector.gives_text:
        ours["accessor"] = "html"
    if "regex" in field.type:
        if not field.pattern:
            raise Problem('missing key "pattern"')
        with within("pattern"):
            pattern = Pattern(field.pattern)
        with within("group"):
            group = pattern.checked_group(min(pattern.groups, 1) if field.group is None else field.group)
        # The pattern was written for a link as the page spells it.
        ours |= {"regex": {"pattern": field.pattern, "group": group}, "absolute": False}
    return ours


def _selector(written: str | None, by_xpath: bool) -> html.Selector:
    """crawl4ai reads every field's XPath from the base element, even one that starts with //."""
    written = (written or "").strip() or "."
    if by_xpath and re.match(r"[\w*-]+\[(?:@|\d|[\w-]+\()", written) and "/" not in written:
        return html.Selector(f".//{written}", "xpath")
    return html.Selector(f".{written}" if written.startswith("/") else written)


def _sibling(source: str) -> str:
    """`+ tr.details` is the next sibling of that tag and those classes, adjacent or not."""
    match = re.fullmatch(r"\s*\+\s*([\w-]*)((?:\.[^\s.]+)*)\s*", source)
    if not match:
        raise ValueError('a source names a later sibling by tag and classes, as in "+ tr.details"')
    tests = (xpath.literal(f" {name} ") for name in match[2].split(".")[1:])
    classes = "".join(f"[contains(concat(' ', normalize-space(@class), ' '), {test})]" for test in tests)
    return f"following-sibling::{match[1].lower() or '*'}{classes}[1]"


def _refuse_misspellings(model: _Open, unused: list[str]) -> None:
    """A stray `description` is harmless, but `selecter` would read the wrong element without a word."""
    for key in model.model_extra or ():
        if meant := nearest(key, unused, 0.85):
            raise Problem(f'unknown key "{key}"; did you mean "{meant}"?', (key,))
