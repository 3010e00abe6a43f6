"""The browser's only way out: a proxy on loopback that asks the address guard about every connection.

Interception inside a browser misses WebSockets, workers and WebRTC, and cannot know which address a name
will resolve to. A proxy sees them all, and connects to the very address that it checked.
"""

import asyncio
import base64
import contextlib
import ipaddress
import re
import socket
from urllib.parse import SplitResult, unquote, urlsplit

from pagelake.fetch.fetcher import FetchError
from pagelake.fetch.guard import AddressGuard

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
Endpoint = tuple[str, int]

CONNECT_SECONDS = 10
_CHUNK = 2**18
_END_OF_HEAD = b"\r\n\r\n"
_CONTENT_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
_PROXY_HEADER = re.compile(rb"\r\nproxy-[^\r]*", re.IGNORECASE)


def endpoint_of(url: str) -> Endpoint:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)


class Gateway:
    """Serves one host's browser context, directly or through that host's proxy."""

    def __init__(self, guard: AddressGuard, proxy: str | None) -> None:
        self._guard = guard
        self._proxy = urlsplit(proxy) if proxy else None
        self._clients: set[asyncio.Task[None]] = set()

    async def start(self) -> str:
        """Returns the URL to give the browser."""
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, limit=_CHUNK)
        return f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def close(self) -> None:
        self._server.close()
        for client in self._clients:
            client.cancel()
        await asyncio.gather(*self._clients, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = asyncio.create_task(self._serve(reader, writer))
        self._clients.add(client)
        client.add_done_callback(self._clients.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # To the page, a refusal or any other failure is a connection that closed.
        failures = (FetchError, OSError, ValueError, EOFError, asyncio.LimitOverrunError)
        with contextlib.closing(writer), contextlib.suppress(*failures):
            head = await reader.readuntil(_END_OF_HEAD)
            if head.startswith(b"CONNECT "):
                await self._tunnel(head, reader, writer)
            else:
                await self._forward(head, reader, writer)

    async def _tunnel(self, head: bytes, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        endpoint = endpoint_of("//" + head.split(b" ", 2)[1].decode())
        with contextlib.closing(_Link(endpoint, await self._open(endpoint, head), writer)) as link:
            writer.write(b"HTTP/1.1 200 OK" + _END_OF_HEAD)
            await _copy(reader, link.writer)

    async def _forward(self, head: bytes, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Plain HTTP. The browser sends one request at a time, but to any host on the same connection."""
        link = None
        try:
            while True:
                method, target, rest = head.split(b" ", 2)
                if not target.startswith(b"http://"):
                    return
                endpoint = endpoint_of(target.decode())
                if link is None or link.endpoint != endpoint:
                    if link:
                        link.close()
                    link = _Link(endpoint, await self._open(endpoint), writer)
                path = target if self._proxy else target[target.index(b"/", len(b"http://")) :]
                link.writer.write(self._onward(b" ".join((method, path, rest))))
                if length := _CONTENT_LENGTH.search(head):
                    link.writer.write(await reader.readexactly(int(length[1])))
                head = await reader.readuntil(_END_OF_HEAD)
        finally:
            if link:
                link.close()

    def _onward(self, head: bytes) -> bytes:
        head = _PROXY_HEADER.sub(b"", head)
        if self._proxy is None or self._proxy.username is None:
            return head
        login = f"{unquote(self._proxy.username)}:{unquote(self._proxy.password or '')}".encode()
        return head[:-2] + b"Proxy-Authorization: Basic " + base64.b64encode(login) + _END_OF_HEAD

    async def _open(self, endpoint: Endpoint, connect_request: bytes | None = None) -> Streams:
        async with asyncio.timeout(CONNECT_SECONDS):
            if self._proxy:
                return await self._open_proxy(self._proxy, endpoint, connect_request)
            return await _connect(await self._allowed_addresses(endpoint), endpoint[1])

    async def _open_proxy(self, proxy: SplitResult, endpoint: Endpoint, request: bytes | None) -> Streams:
        # The proxy resolves names for itself, and may know some that are unknown here.
        with contextlib.suppress(socket.gaierror):
            await self._allowed_addresses(endpoint)
        host, port = endpoint_of(proxy.geturl())
        reader, writer = await asyncio.open_connection(host, port, ssl=proxy.scheme == "https", limit=_CHUNK)
        if request:
            try:
                writer.write(self._onward(request))
                if (await reader.readuntil(_END_OF_HEAD))[9:12] != b"200":
                    raise ConnectionRefusedError
            except BaseException:
                writer.close()
                raise
        return reader, writer

    async def _allowed_addresses(self, endpoint: Endpoint) -> list[str]:
        host, port = endpoint
        try:
            addresses = [str(ipaddress.ip_address(host))]
        except ValueError:
            found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
            addresses = list(dict.fromkeys(str(address[0]) for *_, address in found))
        for address in addresses:
            self._guard.check(f"[{host}]" if ":" in host else host.removesuffix("."), address)
        return addresses


class _Link:
    """A connection outwards, whose answers flow to the browser until either side ends."""

    def __init__(self, endpoint: Endpoint, streams: Streams, browser: asyncio.StreamWriter) -> None:
        self.endpoint = endpoint
        reader, self.writer = streams
        self._answers = asyncio.create_task(self._relay(reader, browser))

    def close(self) -> None:
        self._answers.cancel()
        self.writer.close()

    @staticmethod
    async def _relay(reader: asyncio.StreamReader, browser: asyncio.StreamWriter) -> None:
        await _copy(reader, browser)
        browser.close()


async def _connect(addresses: list[str], port: int) -> Streams:
    for address in addresses[:-1]:
        with contextlib.suppress(OSError):
            return await asyncio.wait_for(asyncio.open_connection(address, port, limit=_CHUNK), 2)
    return await asyncio.open_connection(addresses[-1], port, limit=_CHUNK)


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.suppress(OSError):
        while (data := await reader.read(_CHUNK)) and not writer.is_closing():
            writer.write(data)
            await writer.drain()
