"""The ways to name one element, each with a cost: how likely it is to differ on another page or day."""

import re
from typing import NamedTuple

from pagelake.html import Element
from pagelake.learn.words import likeness
from pagelake.xpath import literal

_MARKING = ("testid", "test-id", "test", "qa", "cy", "field", "label", "icon")
_SEMANTIC = ("itemprop", "property", *(f"data-{name}" for name in _MARKING))
_DESCRIPTIVE = ("name", "rel", "itemtype", "role", "headers", "for", "type", "aria-label")
_TAG_COSTS = {"h1": 1.0, "title": 1.6, "main": 1.4, "article": 1.8, "time": 1.8, "address": 1.6, "h2": 2.4}
_IDENTIFIER = re.compile(r"[^\W\d][\w-]*")
_GENERATED = re.compile(
    r"\d{3}|\d[A-Za-z]+\d|^(?:css|sc|jsx|svelte|emotion)-|^[a-z]?_|[a-z]\d+[a-z]|^[a-z]{1,2}\d|[A-Z]{2}[a-z][A-Z]"
    r"|(?:[a-z][A-Z]){3}|^[^aeiouyAEIOUY_-]{5,}$"
)
_MODULE = re.compile(
    r"(?!css|jsx|svelte|emotion)([A-Za-z]{3,}(?:[_-]+[A-Za-z]{3,})*?(?:__|--|_|-))(?=[\w-]*[\dA-Z])[\w-]{5,8}"
)
_PRESENTATIONAL = re.compile(
    r"(?i)(?:col|span|grid|row|[mp][trblxy]?|[wh]|text|font|bg|border|flex|float|pull|align|justify|items|gap|d)"
    r"(?:[-_].*|\d*)|left|right|center|clear\w*|bold|small|large|big|odd|even|alt|first|last|active|selected"
    r"|current|hidden|inline|block|red|green|blue|gr[ae]y|black|white|wrap(?:per)?|container|inner|outer"
)


class Name(NamedTuple):
    css: str
    xpath: str
    """One step, with no axis."""
    cost: float
    words: str = ""
    """What it says of the element's meaning."""

    def cost_for(self, field: str) -> float:
        return self.cost - 1.2 * likeness(field, self.words)


def names_of(element: Element, field: str = "") -> list[Name]:
    """The cheapest first. The bare tag is always among them."""
    names = [bare_name(element), *_attribute_names(element), *_class_names(element)]
    return sorted(names, key=lambda name: name.cost_for(field))


def bare_name(element: Element) -> Name:
    tag = element.tag if re.fullmatch(r"[a-z][a-z0-9-]*", element.tag) else "*"
    return Name(tag, tag, _TAG_COSTS.get(tag, 3.2), "title" if tag == "h1" else "")


def classes_of(element: Element) -> list[str]:
    return (element.attr("class") or "").split()


def css_class(name: str) -> str:
    return f".{name}" if _IDENTIFIER.fullmatch(name) else f"[class~={css_string(name)}]"


def css_string(text: str) -> str:
    return "'" + re.sub(r"['\\]", r"\\\g<0>", text).replace("\n", "\\a ") + "'"


def _attribute_names(element: Element) -> list[Name]:
    tag, names = bare_name(element).css, []
    for key in element.attrs:
        value = element.attr(key) or ""
        if not re.fullmatch(r"[a-z][a-z0-9-]*", key):
            continue
        if key == "id" and value.strip():
            names += _id_names(tag, value)
        elif key == "href" and (
            folder := re.match(r"(?:https?://[^/]+)?/[A-Za-z_-]+[/?]|tel:|mailto:", value)
        ):
            test = f"starts-with(@href, '{folder[0]}')"
            names.append(Name(f"{tag}[href^='{folder[0]}']", f"{tag}[{test}]", 2.4, folder[0]))
        elif key in _SEMANTIC or key in _DESCRIPTIVE or key.startswith("data-"):
            if key.startswith("data-"):
                names.append(Name(f"{tag}[{key}]", f"{tag}[@{key}]", 2.6 if _is_generated(key) else 2.0, key))
            if value and len(value) <= 60:
                cost = 0.7 if key in _SEMANTIC else 1.2 if key == "name" else 2.1
                css = f"{tag if tag == 'meta' or key not in _SEMANTIC else ''}[{key}={css_string(value)}]"
                cost += 3 * bool(re.search(r"\d", value))
                names.append(Name(css, f"{tag}[@{key}={literal(value)}]", cost, value))
    return names


def _id_names(tag: str, value: str) -> list[Name]:
    css = f"#{value}" if _IDENTIFIER.fullmatch(value) else f"[id={css_string(value)}]"
    # ASP.NET numbers the controls around an element; that is no record's number.
    generated = _is_generated(re.sub(r"ctl\d+", "ctl", value))
    names = [Name(css, f"{tag}[@id={literal(value)}]", 3.6 if generated else 1.0, value)]
    if stem := re.fullmatch(r"([A-Za-z_-]{4,})\d[\w-]*", value):
        names.append(Name(f"{tag}[id^='{stem[1]}']", f"{tag}[starts-with(@id, '{stem[1]}')]", 2.0, stem[1]))
    if ending := re.fullmatch(r"[\w$-]*\d[\w$-]*?(_[A-Za-z]{4,})", value):
        names.append(
            Name(f"{tag}[id$='{ending[1]}']", f"{tag}[contains(@id, '{ending[1]}')]", 1.3, ending[1])
        )
    return names


def _class_names(element: Element) -> list[Name]:
    tag, classes, names = bare_name(element).css, classes_of(element)[:8], []
    for name in classes:
        alone = element.attr("class") == name
        test = f"@class={literal(name)}" if alone else f"contains(@class, {literal(name)})"
        cost = 2.7 if _PRESENTATIONAL.fullmatch(name) else 2.5 if _is_generated(name) else 1.3
        names.append(Name(css_class(name), f"{tag}[{test}]", cost, name))
        names.append(Name(tag + css_class(name), f"{tag}[{test}]", cost + 0.05, name))
        if (stem := _MODULE.fullmatch(name)) and _is_generated(name[stem.end(1) :]):
            names.append(Name(f"[class*='{stem[1]}']", f"{tag}[contains(@class, '{stem[1]}')]", 1.6, stem[1]))
    if len(classes) > 1:
        test = f"@class={literal(element.attr('class') or '')}"
        cost = min(name.cost for name in names) + 0.2 * len(classes)
        names.append(Name(tag + "".join(map(css_class, classes)), f"{tag}[{test}]", cost, " ".join(classes)))
    return names


def _is_generated(name: str) -> bool:
    return bool(_GENERATED.search(name))
