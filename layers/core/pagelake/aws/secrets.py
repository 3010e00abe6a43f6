"""Resolves references to secrets."""

import json
import time

from pagelake.aws.clients import AwsError, Service
from pagelake.errors import PagelakeError
from pagelake.secrets import read_environment

_CACHE_SECONDS = 300  # how long a rotated secret can still be sent
_LASTING = (
    "AccessDeniedException",
    "DecryptionFailure",
    "InvalidParameterException",
    "InvalidRequestException",
    "ResourceNotFoundException",
    "ValidationException",
)


class Secrets:
    def __init__(self, secrets_manager: Service) -> None:
        self._secrets_manager = secrets_manager
        self._cache: dict[str, tuple[float, str]] = {}

    def read(self, reference: str) -> str:
        source, _, name = reference.partition(":")
        if source == "env":
            # Lambda keeps the role's credentials there, and a header would hand them to a site.
            if name.startswith(("AWS_", "_")):
                raise PagelakeError(
                    f"the environment variable {name} belongs to the function and is not given out"
                )
            return read_environment(reference)
        if source != "secretsmanager":
            raise PagelakeError("a secret is referred to as env:NAME or secretsmanager:ID[#KEY]")
        secret_id, _, key = name.partition("#")
        text = self._text(secret_id)
        return _member(text, secret_id, key) if key else text

    def _text(self, secret_id: str) -> str:
        expires, text = self._cache.get(secret_id, (0, ""))
        if expires > time.monotonic():
            return text
        try:
            answer = self._secrets_manager.call("get_secret_value", SecretId=secret_id)
        except AwsError as error:
            if error.code in _LASTING:
                raise PagelakeError(f"cannot read the secret {secret_id}: {error}") from error
            raise
        if "SecretString" not in answer:
            raise PagelakeError(f"the secret {secret_id} is binary; store it as text")
        text = str(answer["SecretString"])
        self._cache[secret_id] = (time.monotonic() + _CACHE_SECONDS, text)
        return text


def _member(text: str, secret_id: str, key: str) -> str:
    try:
        value = json.loads(text)[key]
    except ValueError, KeyError, TypeError:
        # Without its cause, which holds the secret's text.
        raise PagelakeError(f"the secret {secret_id} is not a JSON object with the key {key}") from None
    return value if isinstance(value, str) else json.dumps(value)
