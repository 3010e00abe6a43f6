"""Checks a whole configuration, so that nothing wrong in it waits for a page to be found."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from pagelake import html
from pagelake.config.config import Config
from pagelake.config.formats import HostFile, Settings
from pagelake.config.problems import Collector
from pagelake.errors import ConfigError
from pagelake.extraction.engine import Engine
from pagelake.url_patterns import UrlPatterns


def check_config(files: Mapping[str, bytes]) -> Config:
    """Raises one ConfigError with a line for each problem, which starts with its file and line."""
    faults: list[str] = []
    config = Config.load(files, faults)
    for check in _checks(Engine(config)):
        try:
            check()
        except ConfigError as error:
            faults.append(str(error))
    if faults:
        raise ConfigError("\n".join(dict.fromkeys("\n".join(faults).splitlines())))
    return config


def _checks(engine: Engine) -> Iterator[Callable[[], object]]:
    config = engine.config
    for name in config.schema_files:
        yield partial(engine.schema, name)
    if config.settings_file:
        yield partial(_check_sections, config, config.settings_file, config.settings)
        if config.settings.pipelines:
            yield partial(engine.plan, "")
        for name in config.settings.jobs:
            yield partial(engine.check_job, name)
    for file in config.host_files:
        yield partial(_check_sections, config, file, config.host_by_file(file).content)
        yield partial(engine.check_host_file, file)


def _check_sections(config: Config, file: str, content: Settings | HostFile) -> None:
    """The selectors and patterns that fetching and crawling use."""
    found = Collector()
    for section, keys in (("fetch", ("wait_for", "load_more")), ("crawl", ("follow", "next"))):
        for key in keys:
            if selector := getattr(getattr(content, section), key, None):
                with found.within(section, key):
                    html.Selector(selector)
    for key in ("include", "exclude"):
        for number, pattern in enumerate(getattr(content.crawl, key, ())):
            with found.within("crawl", key, number):
                UrlPatterns([pattern])
    with config.document(file).checking():
        found.raise_any()
