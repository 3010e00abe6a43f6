"""What happens to a value between the page and the record."""

from collections.abc import Callable
from typing import Any

from pagelake.config.problems import Problem, within
from pagelake.extraction.maps.accessors import absolute
from pagelake.extraction.maps.model import Regex, Way
from pagelake.extraction.maps.visit import Visit
from pagelake.regexes import Pattern
from pagelake.schema.hints import NO_HINTS, HintedText, Hints

Step = Callable[[Any, Visit], list[Any]]
"""One value in, and none, one or several out."""

_TRANSFORMS: dict[str, Callable[[str], str]] = {
    "lowercase": str.lower,
    "uppercase": str.upper,
    "strip": str.strip,
}


def steps_of(way: Way, every: bool) -> list[Step]:
    """`every` keeps each place where the regex fits, not only the first."""
    steps = []
    if way.regex:
        with within("regex"):
            steps.append(_regex(way.regex, every))
    if way.absolute:
        steps.append(_on_text(absolute))
    if way.transform:
        change = _TRANSFORMS[way.transform]
        steps.append(_on_text(lambda text, _: _hinted(change(text), _hints_of(text))))
    if way.locale or way.format:
        _check_hints(way)
        stated: dict[str, Any] = {"locale": way.locale, "format": way.format}
        steps.append(_on_text(lambda text, _: HintedText(text, _hints_of(text)._replace(**stated))))
    return steps


def conversion(kind: str, locale: str | None) -> Step:
    """Text with no certain reading stays text, which a schema then rejects."""
    from pagelake.schema.plain import ConversionError
    from pagelake.schema.resolve import resolve
    from pagelake.schema.scalars import Reading, scalar_converter
    from pagelake.schema.shapes import shape_of

    keywords = {"type": "string", "format": "date"} if kind == "date" else {"type": kind}
    convert = scalar_converter(shape_of(resolve(keywords)))
    reading = Reading({}, "", locale, [])

    def converted(text: str, _: Visit) -> Any:
        try:
            return convert(text, reading)
        except ConversionError:
            return text

    return _on_text(converted)


def _regex(regex: Regex, every: bool) -> Step:
    """What it keeps is prose, even from JSON or a `content` attribute, so the locale applies to it."""
    pattern = Pattern(regex.pattern)
    with within("group"):
        group = None if regex.group is None else pattern.checked_group(regex.group)

    def kept(match: Any) -> str:
        if group is not None or not pattern.groups:
            return (match[group or 0] or "").strip()
        return next((text for text in match.groups() if text is not None), "").strip()

    def step(value: Any, visit: Visit) -> list[Any]:
        if isinstance(value, list):
            return [text for item in value for text in step(item, visit)]
        if not isinstance(value, str | int | float):
            return []
        matches = pattern.search_all(str(value)) if every else filter(None, [pattern.search(str(value))])
        texts = [text for match in matches if (text := kept(match))]
        glued = _hints_of(value).glued
        return [HintedText(text, Hints(glued=glued)) for text in texts] if glued else texts

    return step


def _on_text(change: Callable[[str, Visit], Any]) -> Step:
    def changed(value: Any, visit: Visit) -> Any:
        if isinstance(value, list):
            return [changed(item, visit) for item in value]
        return change(value, visit) if isinstance(value, str) else value

    return lambda value, visit: [changed(value, visit)]


def _hints_of(text: object) -> Hints:
    return text.hints if isinstance(text, HintedText) else NO_HINTS


def _hinted(text: str, hints: Hints) -> str:
    return HintedText(text, hints) if any(hints) else text


def _check_hints(way: Way) -> None:
    if way.format and "%" not in way.format:
        message = (
            "format is a strptime pattern such as %d/%m/%Y; a type or format such as uri goes in the schema"
        )
        raise Problem(message, ("format",))
    if way.locale:
        from pagelake.schema.locales import load_locale

        with within("locale"):
            load_locale(way.locale)
