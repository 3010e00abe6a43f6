"""pagelake from Python: compile a map, extract a page, run a job, query the tables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from pydantic import BaseModel, ValidationError

from pagelake.config.config import Config
from pagelake.config.documents import Document
from pagelake.config.files import load_file, read_folder
from pagelake.config.formats import HostFile
from pagelake.config.problems import trail
from pagelake.config.strict import validated
from pagelake.deployment import open_deployment
from pagelake.errors import ConfigError as ConfigError
from pagelake.errors import PagelakeError as PagelakeError
from pagelake.errors import UsageError as UsageError
from pagelake.extraction.engine import Engine
from pagelake.extraction.outcome import Extraction as Extraction
from pagelake.extraction.page import Page
from pagelake.local.on_the_spot import OnTheSpot
from pagelake.urls import BadUrlError, from_user, host_of, without_credentials

if TYPE_CHECKING:
    import pyarrow

    from pagelake.operations.summary import Summary

Location = str | PathLike[str]
MapSource = Location | Mapping[str, Any]


class Scraper[Record]:
    """A compiled map or configuration. Make one with `compile_map`, and use it for many pages."""

    def __init__(self, engine: Engine, model: type[BaseModel] | None = None) -> None:
        self._engine, self._model = engine, model
        self._memory = OnTheSpot(engine.config)

    def extract(
        self,
        page: str | bytes,
        url: str,
        *,
        content_type: str = "text/html",
        labels: Sequence[str] = (),
        context: Mapping[str, Any] | None = None,
    ) -> Extraction:
        """The page's status, reason, rows and rejects. Nothing is fetched, and no page makes it raise."""
        if isinstance(page, str):
            page, content_type = (
                page.encode(errors="replace"),
                f"{content_type.partition(';')[0]}; charset=utf-8",
            )
        try:
            url = from_user(url)
        except BadUrlError as error:
            raise UsageError(f"{without_credentials(url[:200])}: {error}") from None
        plan = self._engine.plan(host_of(url))
        return self._memory.run(plan, Page(url, page, content_type, labels=labels, context=context or {}))

    def records(
        self,
        page: str | bytes,
        url: str,
        *,
        content_type: str = "text/html",
        labels: Sequence[str] = (),
        context: Mapping[str, Any] | None = None,
    ) -> list[Record]:
        """Just the records. Raises PagelakeError if the page failed or a record was rejected."""
        extraction = self.extract(page, url, content_type=content_type, labels=labels, context=context)
        if extraction.status == "failed" or any(not reject.kept for reject in extraction.rejects):
            raise PagelakeError(f"{url}: {extraction.reason}")
        try:
            return [_instance(self._model, row.record) for row in extraction.rows]
        except ValidationError as error:
            raise PagelakeError(f"{url}: {error}") from error


@overload
def compile_map[Model: BaseModel](
    source: MapSource, schema: type[Model], *, config: Location | None = None
) -> Scraper[Model]: ...


@overload
def compile_map(
    source: MapSource, schema: Mapping[str, Any] | None = None, *, config: Location | None = None
) -> Scraper[dict[str, Any]]: ...


def compile_map(
    source: MapSource,
    schema: type[BaseModel] | Mapping[str, Any] | None = None,
    *,
    config: Location | None = None,
) -> Scraper[Any]:
    """Compile what `parse -f` takes, given as a path or as data. Raises ConfigError.

    `schema`, a Pydantic model or a JSON Schema, checks the map's records. `config` is a folder
    whose schemas and host files the map may name.
    """
    document = Document("map", dict(source)) if isinstance(source, Mapping) else load_file(Path(source))
    stored = Config.load(read_folder(Path(config))) if config else Config()
    if schema is not None:
        document = _with_schema(document, schema, stored)
    return Scraper(Engine.from_document(document, stored), schema if isinstance(schema, type) else None)


def load_config(config: Location = ".") -> Scraper[dict[str, Any]]:
    """Check a configuration folder, and extract each page as its host's file says. Raises ConfigError."""
    from pagelake.catalog.check import check_config

    return Scraper(Engine(check_config(read_folder(Path(config)))))


def run(
    urls: str | Iterable[str],
    *,
    config: Location = ".",
    lake: Location = "lake",
    stack: str | None = None,
    allow_private: bool = False,
    **options: Any,
) -> Summary:
    """Run a new job to its end. `options` are a job message's: depth, max_pages, render, rate and so on."""
    from pagelake.config.job_options import JobOptions
    from pagelake.operations.run import start_run
    from pagelake.operations.summary import summarise

    with Document("run", options).checking():
        checked = validated(JobOptions, options)
    deployment = open_deployment(
        Path(config), Path(lake), stack, create=True, allow_private=allow_private, extractors=1
    )
    listed = [urls] if isinstance(urls, str) else list(urls)
    started = start_run(deployment, listed, options=checked, resume_within=0)
    _outside_event_loop(started.work)
    started.finish()
    return summarise(deployment, started.job.id)


def query(sql: str, *, lake: Location = "lake", stack: str | None = None) -> pyarrow.Table:
    """Run SQL over the tables, with DuckDB or on a stack with Athena. A wrong query raises UsageError."""
    return open_deployment(lake=Path(lake), stack=stack).query(sql).read_all()


def _outside_event_loop(work: Callable[[], None]) -> None:
    """A job runs its own event loop, and a notebook's thread has one already."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(work).result()
    return work()


def _with_schema(document: Document, schema: type[BaseModel] | Mapping[str, Any], config: Config) -> Document:
    with document.checking():
        if validated(HostFile, document.data or {}).map is None:
            raise ValueError("a schema goes with a map; in pipelines, name it with schema_id")
    body = schema.model_json_schema() if isinstance(schema, type) else dict(schema)
    name = "record"
    config.schema_files.pop(name, None)
    config.add(Document("schema", {"name": name, "schema": body}), "schemas")
    return Document(document.name, document.data | {"schema_id": name}, document.text)


def _instance(model: type[BaseModel] | None, record: dict[str, Any]) -> Any:
    """A record has null where it has no value, and there the model's own default belongs."""
    if model is None:
        return record
    try:
        return model.model_validate(record, strict=False)
    except ValidationError as error:
        for detail in error.errors():
            *holders, (key, value) = [("", record), *trail(record, detail["loc"])]
            if holders and value is None and isinstance(holder := holders[-1][1], dict):
                del holder[str(key)]
    return model.model_validate(record, strict=False)
