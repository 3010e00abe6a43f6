"""A list of saved pages: one JSON object a line, with `url`, `file` and anything else."""

import io
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pagelake import urls
from pagelake.config.saved_pages import read_page
from pagelake.errors import UsageError
from pagelake.extraction.page import Page

MAX_LINE_LENGTH = 16 * 2**20
_TYPES = {"url": str, "file": str, "content_type": str, "labels": list, "context": dict}
_TYPE_NAMES = {str: "text", list: "a list", dict: "an object"}


class ListLine(NamedTuple):
    list_path: str
    number: int
    text: str

    def fields(self) -> dict[str, Any]:
        try:
            fields = json.loads(self.text.encode())
        except UnicodeEncodeError:
            raise self._fault("not UTF-8 text; save the list as UTF-8") from None
        except ValueError, RecursionError:
            fields = None
        if not isinstance(fields, dict):
            raise self._fault('not a JSON object on one line, such as {"id": 1, "url": "…", "file": "…"}')
        return fields

    def page(self, default_type: str | None = None) -> Page:
        fields = self.fields()
        for key, kind in _TYPES.items():
            if (value := fields.get(key)) is None and key in ("url", "file"):
                raise self._fault(f'missing key "{key}"')
            if value is not None and not isinstance(value, kind):
                raise self._fault(f"{key} must be {_TYPE_NAMES[kind]}")
        try:
            url = urls.from_user(fields["url"])
        except urls.BadUrlError as error:
            raise self._fault(f"url: {error}") from None
        # As text, because a Path takes as long to make as the file to read.
        file = os.path.join(os.path.dirname(self.list_path), fields["file"].replace("\\", "/"))  # noqa: PTH118, PTH120
        file = "./-" if file == "-" else file
        body, content_type = read_page(file, fields.get("content_type") or default_type)
        return Page(
            url, body, content_type, labels=fields.get("labels") or (), context=fields.get("context") or {}
        )

    def _fault(self, message: str) -> UsageError:
        return UsageError(f"{self.list_path}:{self.number}: {message}")


def list_lines(path: str) -> Iterator[ListLine]:
    """Streams the lines that are not blank or comments. `-` is standard input."""
    try:
        stream = sys.stdin.buffer if path == "-" else Path(path).open("rb")  # noqa: SIM115 - closed below
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    assert isinstance(stream, io.BufferedReader)
    with io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="surrogateescape") as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH), ""), 1):
            if len(line) == MAX_LINE_LENGTH:
                raise UsageError(f"{path}:{number}: the line is longer than {MAX_LINE_LENGTH >> 20} MiB")
            if line.strip() and not line.startswith("#"):
                yield ListLine(path, number, line)
