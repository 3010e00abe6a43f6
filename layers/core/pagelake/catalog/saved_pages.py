"""Runs the pages saved beside each map, and compares their records with the expected ones."""

import json
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pagelake import urls
from pagelake.config.documents import load_document
from pagelake.config.files import read_file, stem_of
from pagelake.config.problems import Place, Problem, joined, within
from pagelake.config.saved_pages import Expectation, read_page
from pagelake.config.strict import validated
from pagelake.errors import ConfigError, UsageError
from pagelake.extraction.engine import Engine
from pagelake.extraction.outcome import Extraction
from pagelake.extraction.page import Page

_MARK = ".expected"
_PAGE_SUFFIXES = {".html", ".htm", ".xhtml", ".json", ".xml", ".rss", ".atom", ".txt"}


def check_saved_pages(engine: Engine, folder: Path) -> tuple[int, list[str]]:
    """How many pages were run, and a line for each fault."""
    count, faults = 0, []
    for pages_folder in sorted(path for path in folder.glob("maps/[!.]*") if path.is_dir()):
        files = sorted(path for path in pages_folder.glob("[!.#~]*") if path.is_file())
        expectations = {stem_of(path.name)[: -len(_MARK)]: path for path in files if _is_expectation(path)}
        pages = {_page_name(path): path for path in files if _page_name(path) and not _is_expectation(path)}
        for name in sorted(expectations.keys() | pages.keys()):
            try:
                _check_page(engine, folder, name, expectations.get(name), pages.get(name))
                count += 1
            except UsageError as error:
                faults.append(str(error))
    return count, faults


def _is_expectation(path: Path) -> bool:
    return stem_of(path.name) != path.name and stem_of(path.name).endswith(_MARK)


def _page_name(path: Path) -> str:
    plain = Path(path.name.removesuffix(".gz"))
    return plain.stem if plain.suffix.lower() in _PAGE_SUFFIXES else ""


def _check_page(
    engine: Engine, folder: Path, name: str, expected_file: Path | None, page_file: Path | None
) -> None:
    if expected_file is None:
        assert page_file
        raise ConfigError(
            f"{page_file.relative_to(folder)}: nothing is expected of it; add {name}{_MARK}.yaml"
        )
    document = load_document(expected_file.relative_to(folder).as_posix(), read_file(expected_file))
    with document.checking():
        if page_file is None:
            raise Problem(f"its page is missing; save it beside this file as {name}.html")
        expected = validated(Expectation, document.data or {})
        with within("url"):
            url = urls.from_user(expected.url)
        body, content_type = read_page(page_file, expected.content_type)
        page = Page(url, body, content_type, labels=expected.labels, context=expected.context)
        if problems := list(_mismatches(expected, engine.extract(page))):
            raise joined(problems)


def _mismatches(expected: Expectation, extraction: Extraction) -> Iterator[Problem]:
    because = f" ({extraction.reason})" if extraction.reason else ""
    if not extraction.mapped:
        yield Problem("no map applies to this URL's host", ("url",))
    elif extraction.status != expected.status:
        yield Problem(f"expected status {expected.status}, got {extraction.status}{because}", ("status",))
    elif expected.record is not None or expected.records is not None:
        key, wanted = (
            ("records", expected.records) if expected.record is None else ("record", [expected.record])
        )
        yield from _record_mismatches(wanted or (), [row.record for row in extraction.rows], key, because)


def _record_mismatches(
    wanted: Sequence[Any], found: Sequence[Any], key: str, because: str
) -> Iterator[Problem]:
    if len(wanted) != len(found):
        yield Problem(f"expected {len(wanted)} of them, got {len(found)}{because}", (key,))
        return
    for number, (expected, record) in enumerate(zip(wanted, found, strict=True)):
        yield from _differences(expected, record, (key, number))


def _differences(expected: Any, found: Any, path: Place) -> Iterator[Problem]:
    if isinstance(expected, dict) and isinstance(found, dict):
        for key, value in expected.items():
            if key in found:
                yield from _differences(value, found[key], (*path, key))
            else:
                yield Problem(f"the record has no such field, only {', '.join(found)}", (*path, key))
    elif isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        for number, pair in enumerate(zip(expected, found, strict=True)):
            yield from _differences(*pair, (*path, number))
    elif _composed(expected) != _composed(found) or isinstance(expected, bool) != isinstance(found, bool):
        yield Problem(f"expected {_brief(expected)}, got {_brief(found)}", path)


def _composed(value: Any) -> Any:
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def _brief(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 200 else f"{text[:199]}…"
