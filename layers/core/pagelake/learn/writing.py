"""Writes configuration as people do, and changes a user's file no more than it must."""

import json
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import yaml

from pagelake.config.documents import Document, load_document
from pagelake.errors import ConfigError

_TOP_LEVEL_KEY = re.compile(r"^(?=[A-Za-z_]+:)", re.MULTILINE)
_TRAILING_COMMENTS = re.compile(r"^(?:#.*\n|[ \t]*\n)*\Z", re.MULTILINE)


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Selectors are full of characters that mean something in YAML, so only words go unquoted."""
        is_plain = re.fullmatch(r"[A-Za-z][\w.-]*(?: [\w-]+)*", text)
        style = None if is_plain else "'" if text.isprintable() and ("'" not in text or "\\" in text) else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def as_yaml(data: Any) -> str:
    plain = json.loads(json.dumps(data))
    return yaml.dump(plain, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)


def as_comments(lines: Iterable[str]) -> str:
    """Pages' text may be among them, so nothing that ends a line is kept."""
    return "".join(
        f"# {''.join(c if c.isprintable() else ' ' for c in line)}".rstrip() + "\n" for line in lines
    )


def rewritten(document: Document, data: Mapping[str, Any]) -> str:
    """The file with this data. In YAML, each top-level key that is unchanged keeps its text and comments."""
    if document.name.lower().endswith(".json"):
        return json.dumps(data, indent=2, ensure_ascii=False) + "\n"
    head, *blocks = _TOP_LEVEL_KEY.split(document.text.replace("\r\n", "\n").rstrip("\n") + "\n")
    text, before = head.lstrip("\n"), document.data if isinstance(document.data, dict) else {}
    for block in blocks:
        key, after = block.partition(":")[0], _TRAILING_COMMENTS.search(block)
        if key in data and data[key] == before.get(key):
            text += block
        else:
            text += (as_yaml({key: data[key]}) if key in data else "") + (after[0] if after else "")
    added = {key: value for key, value in data.items() if key not in before}
    text += as_yaml(added) if added else ""
    with suppress(ConfigError):  # such as an alias whose anchor has gone
        if load_document(document.name, text.encode()).data == data:
            return text
    return as_yaml(data)
