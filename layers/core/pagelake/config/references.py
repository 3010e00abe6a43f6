"""References to secrets, and whether those that a job will need can be read."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from pagelake.config.problems import Problem
from pagelake.errors import ConfigError, PagelakeError

if TYPE_CHECKING:
    from pagelake.config.config import Config
    from pagelake.config.formats import Pipeline
    from pagelake.config.settings import FetchSettings

ReadSecret = Callable[[str], str]

REFERENCE = re.compile(r"\$\{([^}]*)\}")


def check_secrets(
    config: Config, read: ReadSecret, hosts: Iterable[str], pipelines: Sequence[Pipeline] | None = None
) -> None:
    """Raises ConfigError. Only these hosts' secrets count, and `hosts` is read only if some are missing.

    `pipelines` are a job's own, if it has any. With None, nothing will be extracted.
    """
    if not any(missing_secrets(config, read)):
        return
    faults: list[str] = []
    for host in {config.host(name) for name in hosts}:
        own = host.content.fetch
        if host.file and own:
            faults += _of_fetch(config, host.file, own, read)
        if config.settings_file and not (own and "proxy" in own.model_fields_set):
            faults += _of_fetch(config, config.settings_file, config.settings.fetch, read)
        defaults = [each for each in config.settings.pipelines if each.uses_host_map or not host.stored_map]
        if pipelines is not None and any(
            map(_asks_claude, pipelines or host.content.own_pipelines or defaults)
        ):
            faults += _of_model(config, read)
    if faults:
        raise ConfigError("\n".join(sorted(set(faults))))


def missing_secrets(config: Config, read: ReadSecret) -> Iterator[str]:
    """A line for each, in the whole configuration."""
    for file in config.files_holding("${"):
        if file == config.settings_file:
            yield from _of_fetch(config, file, config.settings.fetch, read)
            yield from _of_model(config, read)
        elif file not in config.schema_files.values() and (own := config.host_by_file(file).content.fetch):
            yield from _of_fetch(config, file, own, read)


def _of_fetch(config: Config, file: str, fetch: FetchSettings, read: ReadSecret) -> Iterator[str]:
    yield from _unreadable(config, file, ("fetch", "proxy"), fetch.proxy, read)
    for section, values in (("headers", fetch.headers), ("cookies", fetch.cookies)):
        for name, text in values.items():
            yield from _unreadable(config, file, ("fetch", section, name), text, read)


def _of_model(config: Config, read: ReadSecret) -> Iterator[str]:
    if file := config.settings_file:
        yield from _unreadable(config, file, ("model", "api_key"), config.settings.model.api_key, read)


def _unreadable(
    config: Config, file: str, place: tuple[str, ...], text: str | None, read: ReadSecret
) -> Iterator[str]:
    for reference in REFERENCE.findall(text or ""):
        try:
            read(reference)
        except PagelakeError as error:
            yield config.document(file).describe(Problem(str(error), place))


def _asks_claude(pipeline: Pipeline) -> bool:
    uses = (step.params[0] for step in pipeline.steps)
    return any(use.kind in ("learned", "llm") or use.params.get("describe") == "claude" for use in uses)
