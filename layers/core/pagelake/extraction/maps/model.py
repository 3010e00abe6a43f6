"""A map as users write it. What the keys must agree on is checked where they are compiled."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from pagelake.config.formats import Section


def _short(key: str, model: Any) -> BeforeValidator:
    """Lets a bare text, or a list of them, stand for a mapping with this one key."""
    return BeforeValidator(
        lambda value: {key: value} if isinstance(value, str | list) else value,
        json_schema_input_type=str | list[str] | model,
    )


def _one_or_many(model: Any) -> BeforeValidator:
    return BeforeValidator(
        lambda value: value if isinstance(value, list | tuple) else [value],
        json_schema_input_type=model | list[model],
    )


Texts = Annotated[tuple[str, ...], _one_or_many(str)]
Doubt = Literal["struck", "rivalled"]


class Accessor(Section):
    """What is read from a matched element."""

    type: Literal["text", "attribute", "html", "text_node"] = "text"
    recursive: bool = True
    """For `text`: false leaves out the text of child elements."""
    name: str | None = None
    """For `attribute`."""
    inner: bool = False
    """For `html`: leave out the element's own tags."""
    index: int = 1
    """For `text_node`: which of the non-blank text nodes inside, from 1, or from -1 for the last."""


ShortAccessor = Annotated[Accessor, _short("type", Accessor)]


class SelectorEntry(Section):
    expression: str
    accessor: ShortAccessor | None = None


ShortSelectorEntry = Annotated[SelectorEntry, _short("expression", SelectorEntry)]


class SourceParams(Section):
    expressions: Texts = ()
    """XPaths, or a root's selectors, tried in order."""
    selectors: Annotated[tuple[ShortSelectorEntry, ...], _one_or_many(ShortSelectorEntry)] = ()
    """CSS selectors, tried in order."""
    expression: str | None = None
    """For `json`: CEL, with the JSON as `data`."""
    variable: str | None = None
    """For `json`: the name that a script assigns the JSON to."""
    labels: Texts = ()
    """For `label`."""


class Source(Section):
    """The long form of where a value is."""

    type: Literal["extractor", "context", "constant"] = "extractor"
    kind: Literal["xpath", "selector", "json", "label"] | None = None
    params: SourceParams = Field(default_factory=SourceParams)
    key: str | None = None
    """For `context`."""
    value: Any = None
    """For `constant`."""

    @model_validator(mode="before")
    @classmethod
    def _own_key_under_params(cls, data: Any) -> Any:
        """An extractor's settings stand under `params`, so people put these there too."""
        if not isinstance(data, dict) or data.get("type") not in ("context", "constant"):
            return data
        rest = {key: value for key, value in data.items() if key != "params"}
        return rest | data["params"] if isinstance(data.get("params"), dict) else data


class Place(Section):
    """The short forms that fields and roots share. Each takes one expression, or several to try in order."""

    css: Texts = ()
    xpath: Texts = ()
    cel: Texts = Field((), alias="json")
    """CEL over `data`: the JSON-LD, a JSON response, the list's item, or what `css` or `xpath` selects."""
    variable: str | None = None
    """With `json`: the name that a script assigns the JSON to."""
    attribute: str | None = None
    """Read this attribute in place of the text."""


class Root(Place):
    """The repeated elements, or JSON values, of a list."""

    select: Texts = ()
    """CSS or XPath, told apart by their look. `root: .card` is short for this."""
    type: Literal["selector", "extractor"] = "selector"
    kind: Literal["selector", "xpath", "json"] | None = None
    params: SourceParams = Field(default_factory=SourceParams)


class Regex(Section):
    pattern: str
    group: int | str | None = None
    """The group to keep. Without it, the first, or the whole match if there are none."""


class Way(Place):
    """One way to find a value."""

    source: Annotated[tuple[Source, ...], _one_or_many(Source)] = ()
    label: Texts = ()
    """The words that the page puts before the value, such as ISBN. `css` or `xpath` says where to look."""
    context: str | None = None
    """A key of the context that came with the URL."""
    constant: Any = None
    accessor: ShortAccessor | None = None
    regex: Annotated[Regex, _short("pattern", Regex)] | None = None
    """Keeps a part of each match. A match that it does not fit counts as empty."""
    unless: Annotated[tuple[Doubt, ...], _one_or_many(Doubt)] = ()
    """For a price. `struck` passes over an old one, and `rivalled` gives nothing where it may be old."""
    absolute: bool | None = None
    """Resolve the value as a link. Without it, only `href` and `src` are."""
    transform: Literal["lowercase", "uppercase", "strip"] | None = None
    locale: str | None = None
    """How this value writes numbers and dates, such as de-DE."""
    format: str | None = None
    """A strptime pattern for a date, such as %d/%m/%Y."""


class Item(Way):
    """A value, an object (`fields`) or a list (`root`)."""

    name: str | None = None
    description: str | None = None
    fallback: Annotated[tuple[Way, ...], _one_or_many(Way)] = ()
    """Further ways, tried in order while there is no value."""
    all: bool = False
    """A list of every match that is not empty."""
    first: bool = False
    """Only the first match counts, even if it is empty. With `root`, gives one item in place of a list."""
    default: Any = None
    """The value when nothing is found."""
    type: Literal["number", "integer", "boolean", "date"] | None = None
    """Converts the text where there is no schema to do it."""
    within: str | None = None
    """Read from the first element that this CSS selector or XPath matches."""
    root: Annotated[Root, _short("select", Root)] | None = None
    item: Item | None = None
    """What is read from each match of `root`."""
    fields: tuple[MapField, ...] | None = None


class MapField(Item):
    name: str = Field(min_length=1)


class Map(Section):
    fields: tuple[MapField, ...] = Field(min_length=1)
    rows: str | None = None
    """A list field, or `a.b` for a list inside one: each item becomes a row, with the fields around it."""
    when: str | None = None
    """A CSS selector or XPath. The map is not used on a page where it matches nothing."""
    missing: Literal["keep", "omit"] = "keep"
    """`omit` leaves a field with no value out of its record, in place of null."""
