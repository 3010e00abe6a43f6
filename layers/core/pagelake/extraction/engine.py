"""Applies the configuration to pages. Each host's pipelines are compiled when its first page comes."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Self

from pagelake.config.config import Config, HostConfig
from pagelake.config.documents import Document, load_document
from pagelake.config.formats import Manifest, Pipeline, Step, Use
from pagelake.config.problems import Collector, Place, Problem
from pagelake.config.strict import validated
from pagelake.config.wording import unknown
from pagelake.errors import ConfigError
from pagelake.extraction import kinds
from pagelake.extraction.extractor import Memory, Scope
from pagelake.extraction.outcome import Extraction
from pagelake.extraction.page import Page
from pagelake.extraction.pipeline import CompiledPipeline, compile_pipeline
from pagelake.extraction.plan import Plan, failure
from pagelake.urls import host_of

if TYPE_CHECKING:
    from pagelake.schema.schema import Schema

JOB_SOURCE = "the job's pipelines"


class Engine:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._schemas: dict[str, Schema] = {}
        self._plan = lru_cache(maxsize=4096)(self._compile)

    @classmethod
    def from_file(cls, name: str, data: bytes | Mapping[str, Any], config: Config | None = None) -> Self:
        """An engine that applies a host file, a pipelines file or a crawl4ai schema, whatever the host."""
        document = load_document(name, data) if isinstance(data, bytes) else Document(name, dict(data))
        return cls.from_document(document, config or Config())

    @classmethod
    def from_document(cls, document: Document, config: Config) -> Self:
        engine = cls(config.applying(document))
        engine.check_host_file(document.name)
        return engine

    def extract(
        self, page: Page, memory: Memory | None = None, pipelines: Sequence[Any] | None = None
    ) -> Extraction:
        """A bad page, or a job's bad `pipelines`, gives a failed extraction."""
        try:
            plan = self.plan(host_of(page.url), pipelines)
        except ConfigError as error:
            return failure(str(error))
        return plan.run(page, memory)

    def plan(self, host: str, pipelines: Sequence[Any] | None = None) -> Plan:
        """What runs on the host's pages. Raises ConfigError."""
        return self._plan(self.config.host(host), json.dumps(pipelines) if pipelines else None)

    def schema(self, name: str) -> Schema:
        """A user's or a built-in schema. An unknown name raises a Problem that names the nearest."""
        if name not in self._schemas:
            self._schemas[name] = self._compile_schema(name)
        return self._schemas[name]

    def schemas(self) -> Mapping[str, Schema]:
        """The schema of every table that exists."""
        return {name: self.schema(name) for name in [*self.config.schema_files, *self._builtin_schemas]}

    def required_selectors(self, host: str) -> list[str]:
        """What a rendered page must come to hold: the selectors of the required fields of the host's maps."""
        actions = (action for pipeline in self.plan(host).pipelines for action in pipeline.actions)
        found = (getattr(action.extractor, "required_selectors", ()) for action in actions)
        return list(dict.fromkeys(selector for selectors in found for selector in selectors))

    def warnings(self, file: str) -> list[str]:
        """What is allowed in a host file, but is likely a mistake."""
        pipelines = self._plan(self.config.host_by_file(file), None).pipelines
        actions = (action for pipeline in pipelines for action in pipeline.actions)
        return [
            f"{file}: {text}" for action in actions for text in getattr(action.extractor, "warnings", list)()
        ]

    def check_host_file(self, file: str) -> None:
        """Compile everything in the file, and raise one ConfigError for all that is wrong."""
        host = self.config.host_by_file(file)
        try:
            self._plan(host, None)
        except ConfigError as error:
            # Pipelines borrow the file's map, conditions and locale, and must not be blamed for their faults.
            with self.config.document(file).checking():
                self._own_map(host)
            if str(error).startswith(f"{self.config.settings_file}:"):
                self._plan(self.config.host_by_file(None), None)
                raise ConfigError(f"{error} (in {file})") from None
            raise

    def check_job(self, name: str) -> None:
        """Compile the pipelines of a recurring job in pagelake.yaml."""
        if (pipelines := self.config.settings.jobs[name].pipelines) and (file := self.config.settings_file):
            self._compile_for_job(pipelines, self.config.host(""), self.config.document(file), ("jobs", name))

    def _compile(self, host: HostConfig, job_pipelines: str | None) -> Plan:
        content, defaults = host.content, self.config.settings.pipelines
        if job_pipelines:
            document = Document(JOB_SOURCE, {"pipelines": json.loads(job_pipelines)})
            return self._compile_for_job(document.data["pipelines"], host, document, ())
        if host.file and content.own_pipelines:
            document = self.config.document(host.file)
            return self._compile_all(content.own_pipelines, host, document, ("config", "pipelines"))
        if self.config.settings_file and defaults and _defaults_apply(defaults, host):
            document = self.config.document(self.config.settings_file)
            return self._compile_all(defaults, host, document, ("pipelines",))
        with (self.config.document(host.file) if host.file else Document("", None)).checking():
            return Plan([self._own_map(host)], host.mapped)

    def _compile_for_job(self, pipelines: Any, host: HostConfig, source: Document, at: Place) -> Plan:
        with source.checking(*at):
            checked = validated(Manifest, {"pipelines": pipelines}).pipelines
        return self._compile_all(checked, host, source, (*at, "pipelines"), of_job=True)

    def _compile_all(
        self,
        pipelines: Sequence[Pipeline],
        host: HostConfig,
        source: Document,
        at: Place,
        of_job: bool = False,
    ) -> Plan:
        compiled, found, scope = [], Collector(), self._scope(host)
        for number, pipeline in enumerate(pipelines):
            # A job's pipelines replace the host's, conditions and all, unless they call on its map.
            inherits = not of_job or pipeline.uses_host_map
            with found.within(number):
                conditions = host.content.conditions if inherits else ()
                compiled.append(compile_pipeline(pipeline, scope, conditions, host.labels))
        with source.checking(*at):
            found.raise_any()
        return Plan(compiled)

    def _own_map(self, host: HostConfig) -> CompiledPipeline:
        """The host's conditions, and then its map or else the page as a document."""
        params = host.content.map_params
        use = Use(kind="data_map", params=params) if params else Use(kind="markdown")
        pipeline = Pipeline(steps=(Step(kind="extractor", params=(use,)),))
        return compile_pipeline(pipeline, self._scope(host), host.content.conditions, host.labels)

    def _scope(self, host: HostConfig) -> Scope:
        return Scope(self.schema, host.locale, host.stored_map)

    def _compile_schema(self, name: str) -> Schema:
        from pagelake.schema.schema import Schema

        if file := self.config.schema_files.get(name):
            with self.config.document(file).checking("schema"):
                return Schema(name, self.config.schema_body(name))
        if name in self._builtin_schemas:
            return self._builtin_schemas[name]
        if not self.config.schema_files:
            raise Problem(
                f'unknown schema "{name}"; the configuration has no schemas/{name}.yaml', ("schema_id",)
            )
        raise Problem(unknown("schema", name, self.config.schema_files), ("schema_id",))

    @cached_property
    def _builtin_schemas(self) -> dict[str, Schema]:
        return {each.name: each for name in kinds.BUILTIN_SCHEMAS for each in kinds.module(name).SCHEMAS}


def _defaults_apply(defaults: Sequence[Pipeline], host: HostConfig) -> bool:
    """A host's map displaces the default pipelines, unless they are written to run it."""
    return host.content.map is None or any(pipeline.uses_host_map for pipeline in defaults)
