"""The only way to a host: every request through here is paced."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from pagelake.config.settings import FetchSettings
from pagelake.errors import PagelakeError
from pagelake.fetch.credentials import Credentials
from pagelake.fetch.fetcher import Fetcher, FetchError, Request, Response
from pagelake.fetch.pacer import Pacer


class HostClient:
    def __init__(self, settings: FetchSettings, pacer: Pacer, read_secret: Callable[[str], str]) -> None:
        self.settings = settings
        self.pacer = pacer
        self._read_secret = read_secret

    def request(self, url: str, bare: bool, headers: Mapping[str, str] = {}, **options: Any) -> Request:
        """A `bare` request goes without the host's headers and cookies."""
        credentials = self._credentials
        request = Request(
            url, options.pop("settings", self.settings), dict(headers), proxy=credentials.proxy, **options
        )
        if not bare:
            request.headers |= credentials.headers
            request.cookies |= credentials.cookies
        return request

    async def send(self, fetcher: Fetcher, request: Request, may_postpone: bool) -> Response:
        started = await self.pacer.wait(may_postpone)
        try:
            response = await fetcher.fetch(request)
        except FetchError as error:
            if error.transient:
                self.pacer.unanswered()
            raise type(error)(self._credentials.redact(str(error)), transient=error.transient) from None
        self.pacer.answered(response, started)
        self._credentials.redact_response(response)
        return response

    @cached_property
    def _credentials(self) -> Credentials:
        try:
            return Credentials(self.settings, self._read_secret)
        except PagelakeError as error:
            raise FetchError(str(error), transient=False) from None
