"""Requests over plain HTTP."""

import asyncio
import errno
import socket
import ssl
import string
import time
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import Any
from urllib.parse import quote

import aiohttp
from aiohttp.abc import AbstractResolver
from yarl import URL

from pagelake.fetch.fetcher import FetchError, Request, Response, TimedOutError
from pagelake.fetch.guard import AddressGuard
from pagelake.raw.codings import ACCEPTED, decode
from pagelake.raw.screening import REDIRECTS, may_be_page
from pagelake.urls import host_of

_ACCEPT = {
    "Accept": "text/html,application/xhtml+xml,application/json;q=0.9,*/*;q=0.5",
    "Accept-Encoding": ACCEPTED,
}
_ERROR_PAGE_BYTES = 2**18
# Only a few bodies may grow past this at one time, which bounds a worker's memory over many hosts.
_LARGE_BYTES, _LARGE_AT_ONCE = 2**21, 4
_HEADER_BYTES = 2**16
_HANG_UPS = (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, ConnectionResetError)
_NO_REUSE_SECONDS = 120
# The connector merges the errors of several addresses into one text.
_GUARD_MARK = "|guard|"


class _StampedResponse(aiohttp.ClientResponse):
    sent_at = 0.0

    def start(self, connection: Any) -> Any:
        self.sent_at = time.time()
        return super().start(connection)


class HttpFetcher:
    def __init__(self, guard: AddressGuard, resolver: AbstractResolver | None = None) -> None:
        self._guard = guard
        self._resolver = resolver
        self._sessions: dict[str, aiohttp.ClientSession] = {}
        self._no_reuse: dict[str, float] = {}
        self._large = asyncio.Semaphore(_LARGE_AT_ONCE)

    async def fetch(self, request: Request) -> Response:
        try:
            async with asyncio.timeout(request.settings.timeout):
                return await self._fetch(request)
        except TimeoutError:
            raise TimedOutError(f"timed out after {request.settings.timeout:g} s") from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as error:
            if isinstance(error, _HANG_UPS) and not isinstance(error, aiohttp.ClientConnectorError):
                self._note_hang_up(host_of(request.url))
            raise _explain(error) from None

    async def release(self, host: str) -> None:
        if session := self._sessions.pop(host, None):
            await session.close()

    def _note_hang_up(self, host: str) -> None:
        """A server that closes after each answer without saying so would fail every reused connection."""
        now = time.monotonic()
        self._no_reuse = {name: until for name, until in self._no_reuse.items() if until > now}
        self._no_reuse[host] = now + _NO_REUSE_SECONDS
        if (session := self._sessions.get(host)) and session.connector:
            session.connector._force_close = True

    async def _fetch(self, request: Request) -> Response:
        host = host_of(request.url)
        if request.proxy:
            await self._check_by_name(host)
        headers = {"User-Agent": request.settings.user_agent, **_ACCEPT, **request.headers}
        if request.cookies:
            headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in request.cookies.items())
        session = self._sessions.get(host) or self._open_session(host, bool(request.proxy))
        url = URL(request.url.partition("#")[0], encoded=True)
        async with session.get(url, headers=headers, proxy=request.proxy, allow_redirects=False) as answer:
            assert isinstance(answer, _StampedResponse)
            response = Response(answer.status, _joined_headers(answer), b"", answer.sent_at)
            if answer.status in REDIRECTS:
                response.cookies = {name: cookie.coded_value for name, cookie in answer.cookies.items()}
            elif answer.status >= 300:
                # The status is the answer; its page is kept only as evidence.
                with suppress(aiohttp.ClientError, FetchError):
                    response.body = await self._read(answer, _ERROR_PAGE_BYTES, cut=True)
            elif request.first_bytes:
                response.body = await self._read(answer, request.first_bytes, cut=True)
            elif request.any_type or may_be_page(response.headers.get("content-type", "")):
                response.body = await self._read(answer, request.settings.max_bytes, cut=False)
            return response

    async def _read(self, answer: aiohttp.ClientResponse, limit: int, cut: bool) -> bytes:
        chunks: list[bytes] = []
        size = 0
        too_large = not cut and (answer.content_length or 0) > limit
        async with AsyncExitStack() as slots:
            while not too_large and (chunk := await answer.content.readany()):
                if size <= _LARGE_BYTES < size + len(chunk):
                    await slots.enter_async_context(self._large)
                chunks.append(chunk)
                size += len(chunk)
                too_large = size > limit
        body = b"".join(chunks)
        if (codings := answer.headers.get("Content-Encoding")) and (cut or not too_large):
            try:
                body = decode(body, codings, limit, partial=too_large)
            except ValueError as error:
                raise FetchError(str(error), transient=True) from None
        if not cut and (too_large or len(body) > limit):
            raise FetchError(f"too large: over the limit of {limit} bytes (fetch.max_bytes)", transient=False)
        return body[:limit]

    def _open_session(self, host: str, through_proxy: bool) -> aiohttp.ClientSession:
        # The user chose the proxy, so its own address may be private.
        factory = None if through_proxy else partial(self._guarded_socket, host)
        self._sessions[host] = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0,
                resolver=self._resolver,
                socket_factory=factory,
                force_close=self._no_reuse.get(host, 0) > time.monotonic(),
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            auto_decompress=False,  # aiohttp takes a truncated gzip stream for a whole one
            response_class=_StampedResponse,
            max_line_size=_HEADER_BYTES,
            max_field_size=_HEADER_BYTES,
        )
        # aiohttp would repeat a request at once when the server hangs up, past our pacing.
        self._sessions[host]._retry_connection = False
        return self._sessions[host]

    def _guarded_socket(self, host: str, address: aiohttp.AddrInfoType) -> socket.socket:
        family, kind, protocol, _, target = address
        try:
            self._guard.check(host, str(target[0]))
        except FetchError as refusal:
            # Only an OSError makes the connector go on to the name's next address.
            raise OSError(errno.EPERM, f"{_GUARD_MARK}{refusal}{_GUARD_MARK}") from None
        return socket.socket(family, kind, protocol)

    async def _check_by_name(self, host: str) -> None:
        """The proxy makes the connection, so all we can vet is what the name means here."""
        with suppress(socket.gaierror):
            for *_, target in await asyncio.get_running_loop().getaddrinfo(host.strip("[]"), None):
                self._guard.check(host, str(target[0]))


def _joined_headers(answer: aiohttp.ClientResponse) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in answer.raw_headers:
        name, value = raw_name.decode(errors="replace").lower(), raw_value.decode(errors="replace")
        if name == "location" and "\ufffd" in value:
            # As browsers do: the server gets back the bytes that it sent.
            value = quote(raw_value, safe=string.punctuation)
        if not value.isprintable():
            value = " ".join(value.split())
        headers[name] = f"{headers[name]}, {value}" if name in headers and name != "location" else value
    return headers


def _explain(error: Exception) -> FetchError:
    cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error
    if _GUARD_MARK in str(cause):
        return FetchError(str(cause).split(_GUARD_MARK)[1], transient=False)
    if isinstance(cause, ssl.SSLCertVerificationError):
        return FetchError(f"the TLS certificate was refused: {cause.verify_message}", transient=False)
    if isinstance(cause, ssl.SSLError):
        return FetchError(f"TLS failed: {cause.reason or 'no reason given'}", transient=True)
    if isinstance(error, ValueError):
        return FetchError(
            "the URL, a header or the proxy's address cannot be sent over HTTP", transient=False
        )
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return FetchError(f"the proxy answered HTTP {error.status}", transient=error.status >= 500)
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        reason = "the host's name was not found (DNS)"
    elif isinstance(error, aiohttp.ClientPayloadError):
        reason = "the response was truncated"
    elif isinstance(error, aiohttp.ServerDisconnectedError):
        reason = "the server closed the connection without answering"
    elif isinstance(cause, OSError):
        detail = "refused" if cause.errno == errno.ECONNREFUSED else f"failed: {cause.strerror or cause}"
        reason = (
            f"connection {'to the proxy ' * isinstance(error, aiohttp.ClientProxyConnectionError)}{detail}"
        )
    else:
        reason = "the answer is not valid HTTP"
    return FetchError(reason, transient=True)
