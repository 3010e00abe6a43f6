"""The form in which a model writes a map, and its translation into an ordinary one.

It is a flat list, since structured output cannot express a recursive schema. It has no constants or
defaults: whatever a learned map gives was read from the page.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, Field, model_validator

from pagelake import html
from pagelake.extraction.asking.questions import object_schema

MAX_FIELDS = 200
MAX_MAP_CHARACTERS = 8000
_TYPES = ["text", "number", "integer", "boolean", "date"]
_TEXT = {"type": "string"}

ANSWER = object_schema(
    pages_without_record={"type": "array", "items": {"type": "integer"}},
    rows=_TEXT,
    fields={
        "type": "array",
        "items": object_schema(
            name=_TEXT,
            selector=_TEXT,
            attribute=_TEXT,
            label=_TEXT,
            json=_TEXT,
            regex=_TEXT,
            many={"type": "boolean"},
            type={"type": "string", "enum": _TYPES},
            example=_TEXT,
        ),
    },
)
FORM = """\
Answer with a JSON object. Use "" for any text that does not apply.
- pages_without_record: the numbers of the pages shown that have no such record at all.
- rows: if a page lists several records, the name of the field that selects them; otherwise "".
- fields: a list of objects with these keys. Leave out a field that no page shown has.
  - name: the field's name. "a.b" is the field b inside a. Then a is listed too, with many true and a \
selector for the elements that repeat, and b is looked for inside each of them. With rows, the record's own \
fields go inside the rows field.
  - selector: CSS, or XPath 1.0. The value is the text of its first match. ":scope" is the item itself.
  - attribute: read this attribute of the match instead of its text.
  - label: instead of a selector, the words that the page puts before the value, such as ISBN.
  - json: instead of a selector, a CEL expression over the page's JSON-LD, such as data.offers.price.
  - regex: keeps the first group of the value. Numbers, prices and dates are converted without one.
  - many: true for a list of every match.
  - type: text, number, integer, boolean or date.
  - example: the first value that the field should give on the first page that has a record, copied as \
shown, or "" if that page has none."""


class ProposedField(BaseModel):
    name: str = Field(min_length=1, max_length=200)
    # A server that ignores the answer's schema leaves the model free to use a map's own words.
    selector: str = Field("", validation_alias=AliasChoices("selector", "css", "xpath"))
    attribute: str = ""
    label: str = ""
    cel: str = Field("", alias="json")
    regex: str = ""
    many: bool = Field(False, validation_alias=AliasChoices("many", "all"))
    type: Literal["text", "number", "integer", "boolean", "date"] = "text"
    example: str = ""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        return (
            {key: each for key, each in data.items() if each is not None} if isinstance(data, dict) else data
        )


class Proposal(BaseModel):
    pages_without_record: list[int] = Field(default_factory=list)
    rows: str = ""
    fields: list[ProposedField] = Field(max_length=MAX_FIELDS)

    def as_map(self, scope: str | None, typed: bool) -> dict[str, Any]:
        """With `typed`, the map converts values itself, for want of a schema. Raises ValueError."""
        names = {field.name for field in self.fields}
        for parent in {name.rpartition(".")[0] for name in names} - names - {""}:
            raise ValueError(f'"{parent}" has fields inside it, and is not listed itself')
        fields = self._fields_in("", bool(scope), typed)
        if len(json.dumps(fields)) > MAX_MAP_CHARACTERS:
            raise ValueError(
                f"the map takes over {MAX_MAP_CHARACTERS} characters; use fewer or shorter selectors"
            )
        stated = {"when": scope, "rows": self.rows}
        fields = [field | {"within": scope} if scope and "json" not in field else field for field in fields]
        return {key: value for key, value in stated.items() if value} | {"fields": fields}

    def record_path(self, field: ProposedField) -> Sequence[str]:
        """Where a record has the field's value: rows lift their fields to the top."""
        return field.name.removeprefix(f"{self.rows}." if self.rows else "").split(".")

    def _fields_in(self, parent: str, is_inside: bool, typed: bool) -> list[dict[str, Any]]:
        written = []
        for field in (each for each in self.fields if each.name.rpartition(".")[0] == parent):
            name = field.name.rpartition(".")[2]
            selector = _relative(field.selector) if is_inside else field.selector
            if inner := self._fields_in(field.name, is_inside or bool(selector), typed):
                root = selector or (field.cel and {"json": field.cel})
                held = {"root": root, **({} if field.many else {"first": True})} if root else {}
                written.append({"name": name, **held, "fields": inner})
            elif not (selector or field.label or field.cel or field.attribute):
                raise ValueError(f'"{field.name}" has no selector, label or json')
            else:
                written.append({"name": name, **_value(field, selector, typed)})
        return written


def _value(field: ProposedField, selector: str, typed: bool) -> dict[str, Any]:
    stated = {
        "xpath" if html.is_xpath(selector) else "css": selector,
        "attribute": field.attribute,
        "label": field.label,
        "json": field.cel,
        "regex": field.regex,
        "all": field.many,
        "type": typed and field.type != "text" and field.type,
    }
    return {key: value for key, value in stated.items() if value}


def _relative(selector: str) -> str:
    """Inside an item, // would search the whole page, and give every item the first one's value."""
    return re.sub(r"(^\(*|\|\s*)//", r"\1.//", selector.strip())
