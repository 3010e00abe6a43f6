"""The steps around learning a map, whoever writes it: fetch samples, try a host file, and save it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pagelake import urls
from pagelake.catalog.check import check_config
from pagelake.config.config import Config
from pagelake.config.documents import Document
from pagelake.errors import PagelakeError, UsageError
from pagelake.extraction.engine import Engine
from pagelake.extraction.outcome import Extraction
from pagelake.extraction.page import Page
from pagelake.learn.host_file import Draft, host_data, with_drafts
from pagelake.learn.writing import as_comments, as_yaml, rewritten

BACKUP_SUFFIX = ".bak"


class Proposal(NamedTuple):
    host_file: str
    """Its path in the configuration."""
    files: dict[str, bytes]
    """Everything to write: the host's file, new schemas, and copies of the files that these replace."""


def fetch_samples(addresses: Sequence[str], config: Config, **options: Any) -> list[Page]:
    """`options` are those of `fetch_pages`. One page that is not to be had fails them all."""
    from pagelake.extract.pages import page_of
    from pagelake.fetch.single import fetch_pages

    captures = fetch_pages(addresses, config, **options)
    if faults := [f"{each.url}: {each.reason}" for each in captures if each.outcome != "fetched"]:
        raise PagelakeError("\n".join(faults))
    return list(map(page_of, captures))


def try_host_file(data: Mapping[str, Any], config: Config, pages: Sequence[Page]) -> list[Extraction]:
    """What a run would make of each page under this host file. Raises ConfigError if it is invalid."""
    engine = Engine.from_file("the learned map", data, config)
    return [engine.extract(page) for page in pages]


def printed_host_file(data: Mapping[str, Any], notes: Sequence[str], drafts: Sequence[Draft]) -> str:
    """One document, so that `parse -f` takes it: the notes and the drafts' new schemas are comments."""
    text = as_comments(notes) + as_yaml(data)
    for draft in (draft for draft in drafts if draft.schema is not None):
        lines = [f"--save would write schemas/{draft.name}.yaml:", *schema_text(draft).splitlines()]
        text += "\n" + as_comments(lines)
    return text


def schema_text(draft: Draft) -> str:
    return as_yaml({"name": draft.name, "schema": draft.schema})


def propose(
    files: Mapping[str, bytes], pages: Sequence[Page], drafts: Sequence[Draft], locale: str | None = None
) -> Proposal:
    """The drafts added to the configuration in `files`. Raises ConfigError if the whole would be invalid."""
    config = Config.load(files)
    host, *more = dict.fromkeys(urls.site_of(urls.host_of(page.url)) for page in pages)
    if owned := [other for other in more if config.host(other).file not in (None, config.host(host).file)]:
        raise UsageError(f"{owned[0]} has a file of its own; learn one host's pages at a time")
    data = with_drafts(host_data(config, host), drafts, [draft.name for draft in drafts])
    if locale:
        data["locale"] = locale
    if new_hosts := [other for other in more if not config.host(other).file]:
        data["hosts"] = [*config.host(host).content.hosts, *new_hosts]
    name = config.host(host).file or f"maps/{host}.yaml"
    changed = {name: rewritten(config.document(name) if name in files else Document(name, {}), data).encode()}
    for draft in (draft for draft in drafts if draft.schema is not None):
        path = config.schema_files.get(draft.name, f"schemas/{draft.name}.yaml")
        changed[path] = rewritten(Document(path, {}), {"name": draft.name, "schema": draft.schema}).encode()
    check_config({**files, **changed})
    return Proposal(name, with_backups(files, changed))


def with_backups(files: Mapping[str, bytes], changed: Mapping[str, bytes]) -> dict[str, bytes]:
    replaced = [name for name, data in changed.items() if files.get(name, data) != data]
    return {**{name + BACKUP_SUFFIX: files[name] for name in replaced}, **changed}


def described(extraction: Extraction, width: int = 300) -> str:
    """One line on what a page gave."""
    if not extraction.rows:
        return f"{extraction.status}: {extraction.reason}"
    first = json.dumps(extraction.rows[0].record, ensure_ascii=False)
    count = f"{len(extraction.rows):,} rows, the first " if len(extraction.rows) > 1 else ""
    fault = f" ({extraction.reason})" if extraction.reason else ""
    return f"{count}{first[:width]}{'…' * (len(first) > width)}{fault}"
