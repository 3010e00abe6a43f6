"""A loopback shop that answers far faster than any client asks. `python -m benchmarks.shop` serves it."""

import asyncio
import json
import random
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import uvloop

PAGE_BYTES = 120_000
FIELDS = {
    "title": "h1.title",
    "price": "span.price",
    "sku": "span.sku",
    "brand": "a.brand",
    "rating": "span.rating",
    "stock": "p.stock",
    "category": "li.crumb",
    "summary": "p.summary",
}
_WORDS = (
    "oak linen copper warm sturdy light simple daily care gift table garden kitchen made lasting small wide "
    "soft grain finish handle water season natural colour parcel return order quality with and the for of a"
).split()


def record(number: int) -> dict[str, str]:
    """The text of each field of a product."""
    return {
        "title": f"Product {number}",
        "price": f"{number % 900 + 5}.{number % 100:02}",
        "sku": f"SKU-{number:06}",
        "brand": f"Brand {number % 40}",
        "rating": f"{number % 5}.5",
        "stock": "In stock" if number % 7 else "Sold out",
        "category": f"Aisle {number % 12}",
        "summary": f"All about product {number}.",
    }


def write_config(folder: Path, hosts: str = "") -> None:
    (folder / "maps").mkdir(parents=True)
    (folder / "schemas").mkdir()
    types = {name: {"type": "number" if name in ("price", "rating") else "string"} for name in FIELDS}
    schema = {"type": "object", "required": ["title", "price"], "properties": types}
    (folder / "schemas/product.json").write_text(json.dumps(schema))
    fields = [{"name": name, "css": css} for name, css in FIELDS.items()]
    host_file = {"schema_id": "product", "map": {"fields": fields}, "hosts": hosts.split()}
    (folder / "maps/127.0.0.1.json").write_text(json.dumps(host_file))


@cache
def _reviews(variant: int) -> bytes:
    rng, text = random.Random(variant), ""
    while len(text) < PAGE_BYTES - 4000:
        words = " ".join(rng.choices(_WORDS, k=rng.randrange(20, 80)))
        text += (
            f'<div class="review" data-id="{rng.getrandbits(40):x}"><h4>{rng.choice(_WORDS)}</h4>'
            f'<span class="stars s{rng.randrange(5)}"></span><p>{words}.</p><small>Verified</small></div>\n'
        )
    return text.encode()


def page(number: int, pages: int) -> bytes:
    values = record(number)
    menu = "".join(f'<a href="/p/{n % pages}">Featured {n}</a>' for n in range(30))
    related = [*range(8 * number + 1, 8 * number + 9), *(number * 7919 + n * 104729 for n in range(4))]
    links = "".join(f'<a href="/p/{n % pages}">Related</a>' for n in related)
    fields = "".join(
        '<{0} class="{1}">{2}</{0}>'.format(*css.split("."), values[name]) for name, css in FIELDS.items()
    )
    head = f"<head><title>{values['title']}</title></head>"
    top = f"<!doctype html><html>{head}<body><nav>{menu}</nav><main>{fields}"
    return b"".join(
        [top.encode(), _reviews(number % 64), f"</main><aside>{links}</aside></body></html>".encode()]
    )


class _Connection(asyncio.Protocol):
    def __init__(self, pages: int, latency: float) -> None:
        self._pages, self._latency, self._buffer = pages, latency, b""

    def connection_made(self, transport: asyncio.Transport) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        *requests, self._buffer = (self._buffer + data).split(b"\r\n\r\n")
        for request in requests:
            path = request.split(b" ", 2)[1]
            if self._latency:
                asyncio.get_running_loop().call_later(self._latency, self._answer, path)
            else:
                self._answer(path)

    def _answer(self, path: bytes) -> None:
        is_page = path.startswith(b"/p/")
        body = page(int(path[3:]), self._pages) if is_page else b"User-agent: *\nDisallow: /basket\n"
        head = f"HTTP/1.1 200 OK\r\nContent-Type: text/{'html' if is_page else 'plain'}; charset=utf-8\r\n"
        if not self._transport.is_closing():
            self._transport.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)


def host_names(count: int) -> list[str]:
    return [f"127.0.{number // 250}.{number % 250 + 1}" for number in range(count)]


@contextmanager
def serve(pages: int, hosts: int = 1, latency: float = 0) -> Iterator[list[str]]:
    """Runs the shop in a process of its own, and yields each host's origin."""
    command = [sys.executable, "-m", "benchmarks.shop", str(pages), str(hosts), str(latency)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()
        finally:
            server.kill()


async def _serve(pages: int, hosts: int, latency: float) -> None:
    loop = asyncio.get_running_loop()
    servers = [
        await loop.create_server(lambda: _Connection(pages, latency), host, 0) for host in host_names(hosts)
    ]
    for variant in range(64):
        _reviews(variant)
    print(*("http://{}:{}".format(*server.sockets[0].getsockname()) for server in servers), flush=True)
    await asyncio.sleep(3600)


if __name__ == "__main__":
    uvloop.run(_serve(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])))
