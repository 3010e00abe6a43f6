"""A host's headers, cookies and proxy, with their secrets filled in."""

import re
from collections.abc import Callable
from urllib.parse import quote

from pagelake.config.references import REFERENCE
from pagelake.config.settings import FetchSettings
from pagelake.fetch.fetcher import Response

_REDACTED = "[secret]"
# Anything shorter would also match a page's ordinary text.
_SHORTEST_REDACTED = 6


class Credentials:
    def __init__(self, settings: FetchSettings, read_secret: Callable[[str], str]) -> None:
        self._read_secret = read_secret
        self._secrets: set[str] = set()
        self.headers = {name.title(): self._fill(value) for name, value in settings.headers.items()}
        self.cookies = {name: self._fill(value) for name, value in settings.cookies.items()}
        proxy = settings.proxy
        self.proxy = proxy and self._fill(proxy, in_url=not REFERENCE.fullmatch(proxy))

    def redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, _REDACTED)
        return text

    def redact_response(self, response: Response) -> None:
        """Sites do echo what they were sent, and the archive is kept for good."""
        if self._secrets:
            response.headers = {name: self.redact(value) for name, value in response.headers.items()}
            for secret in self._secrets:
                response.body = response.body.replace(secret.encode(), _REDACTED.encode())

    def _fill(self, text: str, in_url: bool = False) -> str:
        def value_of(reference: re.Match[str]) -> str:
            secret = self._read_secret(reference[1]).strip()
            if len(secret) >= _SHORTEST_REDACTED:
                self._secrets |= {secret, quote(secret, safe="")}
            return quote(secret, safe="") if in_url else secret

        return REFERENCE.sub(value_of, text)
