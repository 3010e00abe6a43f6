"""One call to Claude through the SDK, and what each way that it can end means."""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import anthropic
from anthropic.types import Message

from pagelake.config.model import ModelSettings
from pagelake.errors import PagelakeError
from pagelake.extraction.asking.questions import Reply
from pagelake.model.errors import MissingKeyError, ModelStoppedError
from pagelake.model.leases import CALL_SECONDS

DEFAULT_MAX_TOKENS = 8192
_NO_KEY = "none"
_BUSY_ATTEMPTS = 10
_UNREACHABLE_ATTEMPTS = 4
_PROTOCOL_TOKENS = 1000
"""For what the server adds to a request, such as its instructions for structured output."""
_FAILURES = {
    "refusal": "the model declined to answer",
    "max_tokens": "the model's answer was cut off at max_tokens; raise it in extra_args",
    "model_context_window_exceeded": "the text is too long for the model",
}
_ADVICE = {
    401: "the credentials were refused; check model.api_key in pagelake.yaml, or ANTHROPIC_API_KEY",
    402: "the account cannot be billed",
    403: "the credentials may not use this model",
    404: "there is no such model or address; check model.name and model.base_url in pagelake.yaml",
}
_KEY_WITHHELD = (
    "no key is sent to model.base_url unless pagelake.yaml names one, as in"
    " model.api_key: ${env:ANTHROPIC_API_KEY}"
)


class TransientError(Exception):
    def __init__(
        self, reason: str, retry_after: float, most_attempts: int, may_be_billed: bool = False
    ) -> None:
        super().__init__(reason)
        self.retry_after, self.most_attempts, self.may_be_billed = retry_after, most_attempts, may_be_billed


class RejectedError(Exception):
    """The server finds fault with the request: with the page in it, or with the settings."""


class Claude:
    def __init__(self, settings: ModelSettings, read_secret: Callable[[str], str]) -> None:
        self._settings = settings
        try:
            key = read_secret(settings.api_key[2:-1]) if settings.api_key else None
        except PagelakeError as error:
            raise MissingKeyError(f"the model's API key cannot be read: {error}") from None
        self._client = _client(settings, key and key.strip())
        secrets = (getattr(self._client, name, None) for name in ("api_key", "auth_token"))
        self._secrets = [secret for secret in secrets if secret and secret != _NO_KEY]

    def request_for(self, question: Mapping[str, Any]) -> dict[str, Any]:
        extra = dict(question["extra_args"])
        output_config = dict(extra.pop("output_config", {}))
        if question["answer_schema"]:
            output_config["format"] = {"type": "json_schema", "schema": question["answer_schema"]}
        turns = enumerate(question["turns"])
        return {
            "model": question["model"] or self._settings.model_for(question["purpose"] == "describe"),
            "max_tokens": extra.pop("max_tokens", DEFAULT_MAX_TOKENS),
            "system": question["system"],
            "messages": [{"role": "assistant" if n % 2 else "user", "content": text} for n, text in turns],
            **({"output_config": output_config} if output_config else {}),
            # The SDK has no `temperature`, for one, but other servers do.
            "extra_body": extra,
        }

    def call(self, request: Mapping[str, Any]) -> Reply:
        """Errors are raised without their cause, which holds the request and so the key."""
        try:
            message = self._client.messages.create(**request)
        except anthropic.APIStatusError as error:
            raise self._meaning_of(error) from None
        except anthropic.APITimeoutError:
            reason = f"{self._server} gives no answer in time"
            raise TransientError(reason, 0, _UNREACHABLE_ATTEMPTS, may_be_billed=True) from None
        except anthropic.APIConnectionError:
            raise TransientError(f"{self._server} cannot be reached", 0, _UNREACHABLE_ATTEMPTS) from None
        except Exception as error:  # noqa: BLE001 - credential chains raise their own libraries' errors
            raise ModelStoppedError(self._redacted(f"{self._server} cannot be called: {error}")) from None
        return self._reply(message, request)

    @property
    def _server(self) -> str:
        return f"the model's server at {self._client.base_url.host}"

    def _reply(self, message: Message, request: Mapping[str, Any]) -> Reply:
        try:
            text = "".join(block.text for block in message.content if block.type == "text")
            usage, stop = message.usage, message.stop_reason
            cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
            counts = int(usage.input_tokens + cached), int(usage.output_tokens)
        except AttributeError, TypeError, ValueError:
            raise ModelStoppedError(f"{self._server} does not speak the Messages protocol") from None
        is_whole = stop in ("end_turn", "stop_sequence")
        failure = None if is_whole else _FAILURES.get(str(stop), f"the model's answer ended with {stop}")
        return Reply(self._redacted(text) if is_whole else "", failure, request["model"], *counts)

    def _meaning_of(self, error: anthropic.APIStatusError) -> Exception:
        status = error.status_code
        said = self._redacted(str(error.api_message or error.message))[:300].rstrip(".")
        reason = f"{self._server} answers HTTP {status} ({said})"
        if status in (408, 409, 429) or status >= 500:
            return TransientError(reason, _retry_after(error.response.headers), _BUSY_ATTEMPTS)
        if status in (400, 413, 422):
            return RejectedError(reason)
        if status == 401 and self._client.api_key == _NO_KEY:
            return ModelStoppedError(f"{reason}: {_KEY_WITHHELD}")
        return ModelStoppedError(f"{reason}: {_ADVICE[status]}" if status in _ADVICE else reason)

    def _redacted(self, text: str) -> str:
        for secret in self._secrets:
            # Anything shorter would also match ordinary text.
            text = text.replace(secret, "[secret]") if len(secret) >= 8 else text
        return text


def most_tokens(request: Mapping[str, Any]) -> int:
    """No token is shorter than a byte."""
    return (
        len(json.dumps(request, ensure_ascii=False).encode()) + _PROTOCOL_TOKENS + int(request["max_tokens"])
    )


def _client(settings: ModelSettings, key: str | None) -> anthropic.Anthropic | anthropic.AnthropicBedrock:
    # Retries are paced across workers by `backoff`, which the SDK's own would bypass.
    options: dict[str, Any] = {"base_url": settings.base_url, "max_retries": 0, "http_client": _connections()}
    options["timeout"] = anthropic.Timeout(CALL_SECONDS, connect=5)
    try:
        if settings.provider == "bedrock":
            return anthropic.AnthropicBedrock(aws_region=settings.region, api_key=key, **options)
        # Anthropic's key is not for a server that the configuration names.
        key = key or (_NO_KEY if settings.base_url else os.environ.get("ANTHROPIC_API_KEY", "").strip())
        client = anthropic.Anthropic(api_key=key or None, **options)
    except (anthropic.AnthropicError, ValueError) as error:
        raise ModelStoppedError(f"the model's client cannot be set up: {error}") from None
    if not (client.api_key or client.auth_token or client.credentials):
        raise MissingKeyError(
            "Claude needs an API key; set ANTHROPIC_API_KEY, or model.api_key in pagelake.yaml"
        )
    if client.api_key and not (client.api_key.isascii() and client.api_key.isprintable()):
        raise ModelStoppedError("the API key holds a line break or another character that no key has")
    return client


@lru_cache(maxsize=1)
def _connections() -> Any:
    """A redirect would take the key along to wherever it points."""
    return anthropic.DefaultHttpxClient(follow_redirects=False)


def _retry_after(headers: Mapping[str, str]) -> float:
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after", "")))
    return 0
