"""The whole configuration: pagelake.yaml, the host files and the schemas."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

from pagelake.config.documents import Document, load_document
from pagelake.config.files import Role, role_of, stem_of
from pagelake.config.formats import HostFile, Pipeline, SchemaFile, Settings
from pagelake.config.hosts import HostIndex, canonical_host
from pagelake.config.problems import Problem, within
from pagelake.config.settings import CrawlSettings, FetchSettings, overlay
from pagelake.config.strict import validated
from pagelake.errors import ConfigError, PagelakeError

FORMAT = 1
FORMAT_ID_PREFIX = "urn:pagelake:format:"


@dataclass(frozen=True, slots=True, eq=False)
class HostConfig:
    """What applies to one host, with pagelake.yaml's defaults filled in."""

    fetch: FetchSettings
    crawl: CrawlSettings
    labels: tuple[str, ...]
    locale: str | None
    mapped: bool
    """Its file or the default pipelines say what to extract."""
    file: str | None
    """The path of its file, such as maps/shop.example.yaml."""
    content: HostFile
    stored_map: dict[str, Any] | None
    """The `map`, `variants` and `schema_id` that `host_data_map` runs."""

    def under(self, file: str | None, content: HostFile) -> HostConfig:
        """These settings, with whatever the file states laid over them."""
        return HostConfig(
            fetch=overlay(self.fetch, content.fetch) if content.fetch else self.fetch,
            crawl=overlay(self.crawl, content.crawl) if content.crawl else self.crawl,
            labels=content.labels or self.labels,
            locale=content.locale or self.locale,
            mapped=content.extracts or self.mapped,
            file=file,
            content=content,
            stored_map=content.map_params or self.stored_map,
        )


class Config:
    """Checked plain data. `Config()` is the empty configuration."""

    def __init__(self) -> None:
        self.settings_file: str | None = None
        self.schema_files: dict[str, str] = {}
        """The path of each schema's file, by the schema's name."""
        self._index = HostIndex()
        self._documents: dict[str, Document] = {}
        self._dumped: dict[str, str] = {}
        self._host_files: dict[str, HostFile] = {}
        self._by_file: dict[str | None, HostConfig] = {}
        self._file_of = lru_cache(maxsize=4096)(self._find_file)

    @classmethod
    def load(cls, files: Mapping[str, bytes], faults: list[str] | None = None) -> Self:
        """Raises one ConfigError for all bad files; or, given `faults`, lists them there and goes on."""
        config, found = cls(), [] if faults is None else faults
        for name in sorted(files):
            try:
                if role := role_of(name):
                    config.add(load_document(name, files[name]), role)
            except ConfigError as error:
                found.append(str(error))
        if found and faults is None:
            raise ConfigError("\n".join(found))
        return config

    def add(self, document: Document, role: Role) -> None:
        """Take up one more file, before any host is looked up."""
        with document.checking():
            if document.name.lower().endswith(".txt"):
                raise Problem("remove .txt from the end of the file's name")
            add = {"settings": self._add_settings, "maps": self._add_host, "schemas": self._add_schema}
            add[role](document)
        self._documents[document.name] = document

    def document(self, name: str) -> Document:
        if name not in self._documents:
            self._documents[name] = Document(name, json.loads(self._dumped[name]))
        return self._documents[name]

    @cached_property
    def settings(self) -> Settings:
        return validated(Settings, (self.settings_file and self.document(self.settings_file).data) or {})

    @property
    def host_files(self) -> list[str]:
        return sorted(set(self._index.files.values()))

    def host(self, host: str) -> HostConfig:
        return self.host_by_file(self._file_of(host))

    def host_by_file(self, file: str | None) -> HostConfig:
        """None stands for the hosts that have no file."""
        if file not in self._by_file:
            content = self._host_files.get(file or "")
            content = content or validated(HostFile, self.document(file).data if file else {})
            defaults = self.settings
            bare = HostConfig(
                defaults.fetch, defaults.crawl, (), None, bool(defaults.pipelines), None, content, None
            )
            self._by_file[file] = bare.under(file, content)
        return self._by_file[file]

    def files_holding(self, text: str) -> list[str]:
        """Without parsing those that were restored."""
        return sorted(name for name, dumped in self._dumped_files().items() if text in dumped)

    def schema_body(self, name: str) -> dict[str, Any]:
        return _schema_file(self.document(self.schema_files[name]).data).body

    def applying(self, document: Document) -> Config:
        """A view in which this file says what to extract from every host."""
        return _Applied(self, document)

    @cached_property
    def digest(self) -> str:
        """Changes with the files' names and data, but not with comments or layout."""
        return hashlib.sha256(self.dump()).hexdigest()

    def dump(self) -> bytes:
        files = self._dumped_files()
        stored = {"format": FORMAT, "settings": self.settings_file, "schemas": self.schema_files}
        return json.dumps(stored | {"hosts": self._index.files, "files": files}, sort_keys=True).encode()

    @classmethod
    def restore(cls, data: bytes) -> Self:
        stored = json.loads(data)
        if stored["format"] != FORMAT:
            raise PagelakeError(f"the stored configuration has format {stored['format']}; upgrade pagelake")
        config = cls()
        config.settings_file, config.schema_files = stored["settings"], stored["schemas"]
        config._index, config._dumped = HostIndex(stored["hosts"]), stored["files"]
        return config

    def _dumped_files(self) -> dict[str, str]:
        # Each file stays a string, so that restoring parses only those that get used.
        return {name: json.dumps(each.data) for name, each in self._documents.items()} | self._dumped

    def _find_file(self, host: str) -> str | None:
        with suppress(ValueError):
            host = canonical_host(host)
        return self._index.find(host)

    def _add_settings(self, document: Document) -> None:
        if self.settings_file:
            raise Problem(f"{self.settings_file} holds the settings already; keep one of the two")
        self.settings = validated(Settings, {} if document.data is None else document.data)
        self.settings_file = document.name

    def _add_host(self, document: Document) -> None:
        if document.data is None:
            raise Problem("the file is empty; give it a map, or remove it")
        content = validated(HostFile, document.data)
        try:
            own_host = canonical_host(stem_of(document.name))
        except ValueError:
            raise Problem("a host's file is named after the host, as in maps/shop.example.yaml") from None
        self._index.claim(own_host, document.name)
        self._host_files[document.name], self._documents[document.name] = content, document
        for number, name in enumerate(content.hosts):
            with within("hosts", number):
                self._index.claim(name, document.name)

    def _add_schema(self, document: Document) -> None:
        if isinstance(document.data, dict) and str(document.data.get("$id")).startswith(FORMAT_ID_PREFIX):
            return  # one of our own formats, kept there for an editor
        name = _schema_file(document.data).name or stem_of(document.name).removesuffix(".schema")
        if name in self.schema_files:
            raise Problem(f'the schema "{name}" is in {self.schema_files[name]} already', ("name",))
        self.schema_files[name] = document.name


class _Applied(Config):
    """What the file leaves unsaid, such as a host's rate or its stored map, still comes from `base`."""

    def __init__(self, base: Config, document: Document) -> None:
        super().__init__()
        with document.checking():
            self._content = validated(HostFile, document.data or {})
            if not self._content.extracts:
                raise Problem("says nothing to extract; expected map, fields, pipelines or steps")
        self._base, self._applied = base, document
        self.settings = base.settings.model_copy(update={"pipelines": ()})
        self.schema_files = base.schema_files

    def document(self, name: str) -> Document:
        return self._applied if name == self._applied.name else self._base.document(name)

    def host(self, host: str) -> HostConfig:
        return self._over(self._base.host(host))

    def host_by_file(self, file: str | None) -> HostConfig:
        return self._over(self._base.host_by_file(None if file == self._applied.name else file))

    def _over(self, stored: HostConfig) -> HostConfig:
        if stored.file not in self._by_file:
            pipelines = tuple(self._with_stored(each, stored) for each in self._content.own_pipelines)
            content = self._content.model_copy(update={"pipelines": pipelines, "config": None})
            self._by_file[stored.file] = replace(stored, locale=None).under(self._applied.name, content)
        return self._by_file[stored.file]

    def _with_stored(self, pipeline: Pipeline, stored: HostConfig) -> Pipeline:
        """A stored map brings its file's conditions and locale along, as it does in a job."""
        if self._content.map is not None or not pipeline.uses_host_map:
            return pipeline
        conditions = pipeline.conditions + stored.content.conditions
        locale = pipeline.locale or self._content.locale or stored.locale
        return pipeline.model_copy(update={"conditions": conditions, "locale": locale})


def _schema_file(data: Any) -> SchemaFile:
    wrapped = isinstance(data, dict) and ("schema" in data or ("name" in data and "properties" not in data))
    if isinstance(data, dict) and not wrapped and isinstance(data.get("name"), str):
        data = {"name": data["name"], "schema": {key: value for key, value in data.items() if key != "name"}}
    elif not wrapped:
        if data is None:
            raise Problem("the file is empty; give it a JSON Schema, or remove it")
        data = {"schema": data}
    return validated(SchemaFile, data)
