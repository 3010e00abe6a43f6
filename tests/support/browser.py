"""A real browser for tests, which may reach 127.0.0.1 and nothing else."""

import asyncio
from pathlib import Path

from pagelake import html
from pagelake.config.settings import FetchSettings
from pagelake.fetch.fetcher import Request
from pagelake.fetch.guard import AddressGuard
from pagelake.render import pack
from pagelake.render.browser import BrowserFetcher
from pagelake.urls import host_of


def chromium_pack():
    """The Lambda pack's tarball, downloaded on first use."""
    return pack.download(Path(__file__).parents[2] / ".tools" / "chromium")


class Renderer:
    """A BrowserFetcher for synchronous tests. `fields` stands for the map's required selectors."""

    def __init__(self):
        self.allowed = {"127.0.0.1"}
        self.fields = ()
        guard = AddressGuard(lambda host: host in self.allowed)
        self.fetcher = BrowserFetcher(guard, lambda host: self.fields)
        self._runner = asyncio.Runner()
        self._hosts = set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.run(self.fetcher.close())
        self._runner.close()

    def run(self, coroutine):
        return self._runner.run(coroutine)

    def fetch(self, url, fields=(), request=None, **settings):
        self.fields = fields
        self._hosts.add(host_of(url))
        return self.run(self.fetcher.fetch(Request(url, FetchSettings(**settings), **(request or {}))))

    def texts(self, url, selector, **options):
        response = self.fetch(url, **options)
        document = html.parse(response.body, response.headers["content-type"])
        return [html.text_of(node) for node in html.Selector(selector).all(document)]

    def release(self):
        while self._hosts:
            self.run(self.fetcher.release(self._hosts.pop()))
