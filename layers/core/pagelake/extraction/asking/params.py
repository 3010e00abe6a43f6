"""Parameters that the steps which ask Claude have in common."""

from typing import Any, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from pagelake.config.formats import Section
from pagelake.config.problems import Problem, within
from pagelake.extraction.extractor import Result, Scope
from pagelake.extraction.outcome import Reject, Row
from pagelake.extraction.page import Page
from pagelake.extraction.records import checked_result
from pagelake.schema.schema import Schema

MAX_OUTPUT_TOKENS = 32_000
_INLINE = "inline_schema"
_OTHER_PROVIDER = (
    "other providers are reached through a server that speaks the Messages protocol:"
    " set model.base_url in pagelake.yaml, and give the model's bare name as model"
)
_OWN_ARGUMENTS = ("model", "messages", "system", "stream", "tools", "tool_choice")
_ELSEWHERE = {"api_token": "api_key", "api_key": "api_key", "base_url": "base_url", "api_base": "base_url"}


class Quiet(Section):
    refused: ClassVar[dict[str, str]] = {
        "verbose": "there is no verbose mode; `pagelake parse` shows what a page gives, and what it cost"
    }

    @model_validator(mode="before")
    @classmethod
    def _without_refused_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        for key, alternative in cls.refused.items():
            if data.get(key):
                raise Problem(alternative, (key,))
        return {key: value for key, value in data.items() if key not in cls.refused}


class ClaudeParams(Quiet):
    # A job's message may carry steps, and its sender must not be able to send the lake's secrets anywhere.
    refused: ClassVar[dict[str, str]] = Quiet.refused | {
        key: f"this is set once for the lake, as model.{place} in pagelake.yaml"
        for key, place in _ELSEWHERE.items()
    }

    model: str | None = Field(None, min_length=1)
    """By default, the one that pagelake.yaml names."""
    provider: str | None = None
    """Another way to name the model: anthropic/NAME."""
    extra_args: dict[str, Any] = Field(default_factory=dict)
    """More fields for the request, such as max_tokens."""

    @field_validator("model")
    @classmethod
    def _is_bare(cls, name: str) -> str:
        if name.startswith(("openai:", "google:", "google-gla:", "groq:", "mistral:", "ollama:")):
            raise ValueError(_OTHER_PROVIDER)
        return name.removeprefix("anthropic:")

    @field_validator("provider")
    @classmethod
    def _is_anthropic(cls, provider: str) -> str:
        if provider.partition("/")[0] != "anthropic":
            raise ValueError(_OTHER_PROVIDER)
        return provider

    @field_validator("extra_args")
    @classmethod
    def _leaves_the_request_whole(cls, extra: dict[str, Any]) -> dict[str, Any]:
        for key in extra:
            if key in _OWN_ARGUMENTS:
                raise Problem("pagelake sets this itself; use the step's model and instructions", (key,))
            if key in ("extra_headers", "headers", *_ELSEWHERE):
                raise Problem("extra_args go in the request's body; see model in pagelake.yaml", (key,))
            if key in ("max_length", "max_completion_tokens"):
                raise Problem("this is called max_tokens here", (key,))
        most = extra.get("max_tokens", 1)
        if type(most) is not int or not 1 <= most <= MAX_OUTPUT_TOKENS:
            raise Problem(f"expected a whole number from 1 to {MAX_OUTPUT_TOKENS}", ("max_tokens",))
        if not isinstance(extra.get("output_config", {}), dict):
            raise Problem("expected a mapping, such as {effort: low}", ("output_config",))
        return extra

    @model_validator(mode="after")
    def _names_one_model(self) -> Self:
        if self.model and "/" in (self.provider or ""):
            raise Problem("names a model, and so does model; give one of the two", ("provider",))
        return self

    @property
    def model_name(self) -> str | None:
        return self.model or (self.provider or "").partition("/")[2] or None


class RecordParams(ClaudeParams):
    schema_id: str | None = None
    """The schema that says what is wanted, checks the records, and names their table."""
    inline_schema: dict[str, Any] | None = Field(None, alias="schema")
    """A JSON Schema in place of `schema_id`. Its records go to the table `records`."""

    @model_validator(mode="after")
    def _has_one_schema(self) -> Self:
        if self.schema_id and self.inline_schema is not None:
            raise Problem("give schema or schema_id, not both", ("schema",))
        return self


class Target:
    """What records are checked against, and where they go."""

    def __init__(self, schema: Schema | None, locale: str | None) -> None:
        self.schema, self.locale = schema, locale
        self.tables = [schema] if schema and schema.name != _INLINE else []

    @classmethod
    def of(cls, params: RecordParams, scope: Scope) -> Self:
        if params.inline_schema is None:
            return cls(scope.schema(params.schema_id) if params.schema_id else None, scope.locale)
        with within("schema"):
            return cls(Schema(_INLINE, params.inline_schema), scope.locale)

    def checked(self, records: list[dict[str, Any]], page: Page, extractor: str) -> Result:
        result = checked_result(records, self.schema, page, extractor, self.locale)
        outcomes: list[Row | Reject] = [] if self.tables else [*result.rows, *result.rejects]
        for each in outcomes:
            each.schema = None
        return result
