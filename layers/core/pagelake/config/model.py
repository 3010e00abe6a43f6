"""The `model` section of pagelake.yaml. It says how to reach Claude; only a step makes a call."""

import re
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from pagelake.config.problems import Problem
from pagelake.config.strict import Strict

DEFAULT_MODEL = "claude-sonnet-5-6"
DEFAULT_SMALL_MODEL = "claude-haiku-5-5"


class Budget(Strict):
    """What one job may spend, over all its workers. A job that reaches it stops, and can be resumed."""

    tokens: int | None = Field(20_000_000, ge=0, strict=True)
    """Input and output together. With null, no limit."""
    calls: int | None = Field(None, ge=0, strict=True)


class ModelSettings(Strict):
    provider: Literal["anthropic", "bedrock"] = "anthropic"
    name: str | None = Field(None, min_length=1)
    """The model that writes maps and extracts records. By default Claude Sonnet."""
    small_name: str | None = Field(None, min_length=1)
    """The model that describes documents. By default Claude Haiku; with `base_url` or Bedrock, `name`."""
    api_key: str | None = None
    """A reference such as ${env:NAME} or ${secretsmanager:ID}. By default, ANTHROPIC_API_KEY."""
    base_url: str | None = None
    """Any server that speaks the Messages protocol. It is sent no key but `api_key`."""
    region: str | None = None
    """For Bedrock. By default, that of the AWS configuration."""
    concurrency: int = Field(4, ge=1, le=64, strict=True)
    """Calls at a time in each worker."""
    budget: Budget = Field(default_factory=Budget.model_construct)

    @field_validator("api_key")
    @classmethod
    def _is_a_reference(cls, key: str | None) -> str | None:
        if key is not None and not re.fullmatch(r"\$\{(env|secretsmanager):[^}\s]+\}", key):
            raise ValueError("must refer to the key, as in ${env:MY_KEY}; the configuration is stored")
        return key

    @field_validator("base_url")
    @classmethod
    def _is_an_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc or parts.query:
            raise ValueError("expected an address such as https://gateway.example, with no password or query")
        # The SDK adds /v1/messages, and other clients' settings often hold a part of that.
        return re.sub(r"(/v1(/messages)?)?/*$", "", url.strip())

    @model_validator(mode="after")
    def _suits_the_provider(self) -> Self:
        if self.provider == "bedrock" and not self.name:
            raise Problem("Bedrock has its own model ids; give that of your inference profile", ("name",))
        if self.provider != "bedrock" and self.region:
            raise Problem("goes with provider: bedrock", ("region",))
        return self

    def model_for(self, small: bool) -> str:
        if not small:
            return self.name or DEFAULT_MODEL
        is_elsewhere = self.provider == "bedrock" or self.base_url
        return self.small_name or (self.name if is_elsewhere and self.name else DEFAULT_SMALL_MODEL)
