"""The shapes of pagelake.yaml, host files and schema files. Maps and params are checked by what runs them."""

from itertools import islice
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from pagelake import urls
from pagelake.config.job_options import JobOptions
from pagelake.config.model import ModelSettings
from pagelake.config.problems import MOST_PROBLEMS, Problem
from pagelake.config.retention import Retention
from pagelake.config.schedules import check_schedule
from pagelake.config.settings import CrawlSettings, FetchSettings, Texts
from pagelake.config.strict import Strict, keys_of
from pagelake.config.wording import nearest


def listed(value: object) -> object:
    """Lets one item stand for a list of it."""
    return [value] if isinstance(value, str | dict) else value


def _start_url(text: str) -> str:
    return text if text.startswith("s3://") else urls.from_user(text)


class Section(Strict):
    """A key with nothing after it, as commenting out its lines leaves it, counts as absent."""

    @model_validator(mode="before")
    @classmethod
    def _without_empty_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        valid = keys_of(cls)
        if "schema_id" in valid and not data.get("schema_id", True):
            raise Problem("names no schema; to leave records unchecked, remove the key", ("schema_id",))
        return {k: v for k, v in data.items() if k != "$schema" and (v is not None or k not in valid)}


class Use(Section):
    """An extractor or a condition."""

    kind: str
    params: dict[str, Any] = Field(default_factory=dict)


Uses = Annotated[tuple[Use, ...], BeforeValidator(listed)]


class Step(Section):
    kind: Literal["extractor", "condition"]
    params: Uses = Field(min_length=1)
    """One extractor, or a list of conditions that must all pass."""

    @model_validator(mode="before")
    @classmethod
    def _is_wrapped(cls, data: Any) -> Any:
        kind = data.get("kind") if isinstance(data, dict) else None
        if isinstance(kind, str) and not nearest(kind, ("extractor", "condition"), 0.8):
            inner = f"{{kind: {kind}}}"
            forms = f"{{kind: extractor, params: {inner}}} or {{kind: condition, params: [{inner}]}}"
            raise Problem(f"a step is an extractor or a condition; write {forms}", ("kind",))
        return data

    @model_validator(mode="after")
    def _has_one_extractor(self) -> Self:
        if self.kind == "extractor" and len(self.params) > 1:
            raise Problem("an extractor step holds one extractor; give each its own step", ("params",))
        return self


class Pipeline(Section):
    name: str | None = None
    """Names the pipeline in reasons."""
    locale: str | None = None
    """How the pages write numbers and dates, such as de-DE."""
    conditions: Uses = ()
    """Short for a first step of conditions."""
    steps: tuple[Step, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _extracts(self) -> Self:
        if self.steps[-1].kind != "extractor":
            message = "a condition guards only the later steps of its own pipeline, and none follows"
            raise Problem(message, ("steps", len(self.steps) - 1))
        return self

    @property
    def uses_host_map(self) -> bool:
        return any(step.params[0].kind == "host_data_map" for step in self.steps)


Pipelines = Annotated[tuple[Pipeline, ...], BeforeValidator(listed)]


class Manifest(Section):
    pipelines: Pipelines = Field(min_length=1)


class HostFile(Section):
    """How one host is fetched, crawled and extracted."""

    short_keys = ("fields", "steps", "rows", "baseSelector")

    schema_id: str | None = None
    """The schema that checks the map's records, and the name of their table."""
    conditions: Uses = ()
    """A page is extracted only if all of these pass."""
    fetch: FetchSettings | None = None
    crawl: CrawlSettings | None = None
    hosts: Texts = ()
    """More hosts that share this file. `*.shop.example` is every host below that name."""
    labels: Texts = ()
    """For the `host_labels` condition."""
    locale: str | None = None
    """How the pages write numbers and dates, such as de-DE."""
    map: dict[str, Any] | None = None
    variants: tuple[dict[str, Any], ...] = ()
    """Maps of other layouts. Each page gets the one that fits it best."""
    pipelines: Pipelines = ()
    """In place of `map`, for a host with several kinds of page."""
    config: Manifest | None = None
    """Another place for `pipelines`."""

    @model_validator(mode="before")
    @classmethod
    def _from_short_forms(cls, data: Any) -> Any:
        if isinstance(data, list):
            return {"pipelines": data}
        if not isinstance(data, dict):
            return data
        if "steps" in data and "pipelines" not in data:
            return _gathered(data, "pipelines")
        if ("fields" in data or "baseSelector" in data) and "map" not in data:
            return _gathered(data, "map")
        if "rows" in data and isinstance(data.get("map"), dict) and "rows" not in data["map"]:
            return {k: v for k, v in data.items() if k != "rows"} | {
                "map": data["map"] | {"rows": data["rows"]}
            }
        return data

    @model_validator(mode="after")
    def _leaves_nothing_unused(self) -> Self:
        if self.pipelines and self.config:
            raise Problem("give pipelines in one place, not two", ("config",))
        if self.map is None and (self.schema_id or self.variants):
            key = "schema_id" if self.schema_id else "variants"
            raise Problem(f"{key} goes with a map; in pipelines, put it in the extractor's params", (key,))
        if (
            self.map is not None
            and self.own_pipelines
            and not any(p.uses_host_map for p in self.own_pipelines)
        ):
            raise Problem(
                "the pipelines run in place of the map; add a host_data_map step to use both", ("map",)
            )
        return self

    @property
    def own_pipelines(self) -> tuple[Pipeline, ...]:
        return self.config.pipelines if self.config else self.pipelines

    @property
    def map_params(self) -> dict[str, Any] | None:
        """The file's map as the params of a `data_map` extractor."""
        stated = {"schema_id": self.schema_id, "variants": list(self.variants)}
        return None if self.map is None else {"map": self.map} | {k: v for k, v in stated.items() if v}

    @property
    def extracts(self) -> bool:
        return self.map is not None or bool(self.own_pipelines)


def _gathered(data: dict[str, Any], key: str) -> dict[str, Any]:
    """`data` with the keys that are not a host file's, even misspelt, moved under `key`."""
    valid = keys_of(HostFile)
    misspelt = {k for k in islice(data, MOST_PROBLEMS) if nearest(k, valid, 0.75)}
    own = {k: v for k, v in data.items() if k in valid or k in misspelt or k == "$schema"}
    return own | {key: {k: v for k, v in data.items() if k not in own}}


class JobSettings(Section, JobOptions):
    """A recurring job. All but `schedule` is the message that starts it."""

    schedule: Annotated[str, AfterValidator(check_schedule)]
    """In UTC: five cron fields, `rate(2 hours)`, or hourly, daily, weekly or monthly."""
    urls: Annotated[Texts, AfterValidator(lambda texts: tuple(map(_start_url, texts)))] = Field(min_length=1)
    """Start URLs, or the `s3://` address of a list."""


class Settings(Section):
    """pagelake.yaml: defaults for every host, and what concerns the whole lake."""

    fetch: FetchSettings = Field(default_factory=FetchSettings.model_construct)
    crawl: CrawlSettings = Field(default_factory=CrawlSettings.model_construct)
    pipelines: Pipelines = ()
    """For hosts whose file has neither a map nor pipelines, and hosts with no file."""
    jobs: dict[str, JobSettings] = Field(default_factory=dict)
    """Recurring jobs, by name."""
    retention: Retention = Field(default_factory=Retention.model_construct)
    model: ModelSettings = Field(default_factory=ModelSettings.model_construct)

    @model_validator(mode="after")
    def _keeps_secrets_to_their_hosts(self) -> Self:
        for section, values in (("headers", self.fetch.headers), ("cookies", self.fetch.cookies)):
            for name, value in values.items():
                if "${" in value:
                    message = (
                        "a secret here would go to every host; put it in the file of the host that needs it"
                    )
                    raise Problem(message, ("fetch", section, name))
        return self


class SchemaFile(Section):
    name: str | None = None
    """The `schema_id` and the table's name. Without it, the file's name."""
    description: str | None = None
    body: dict[str, Any] = Field(alias="schema")
    """A JSON Schema of one record."""
