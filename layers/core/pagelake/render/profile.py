"""All that the browser holds for one host: a context of its own, its gateway, and its idle tabs."""

import json
from collections.abc import Awaitable, Callable
from importlib import resources

from playwright.async_api import BrowserContext, Page

from pagelake import placeholders
from pagelake.fetch.fetcher import Request
from pagelake.fetch.guard import AddressGuard
from pagelake.render.chromium import Chromium
from pagelake.render.gateway import Gateway
from pagelake.render.tab import Tab
from pagelake.urls import origin_of

_SENSORS = resources.files("pagelake.render").joinpath("sensors.js").read_text(encoding="utf-8")


class Profile:
    def __init__(
        self, context: BrowserContext, open_page: Callable[[], Awaitable[Page]], gateway: Gateway
    ) -> None:
        self.context = context
        self._open_page = open_page
        self.gateway = gateway
        self.idle: list[Tab] = []
        self._given: dict[tuple[str, str], str] = {}

    @classmethod
    async def open(cls, chromium: Chromium, guard: AddressGuard, request: Request) -> Profile:
        gateway = Gateway(guard, request.proxy)
        try:
            context, open_page = await chromium.new_context(
                # Chromium would otherwise reach loopback and link-local addresses past the proxy.
                proxy={"server": await gateway.start(), "bypass": "<-loopback>"},
                user_agent=request.settings.user_agent,
                service_workers="block",
                accept_downloads=False,
            )
            await context.add_init_script(f"({_SENSORS})({json.dumps(placeholders.PATTERN)})")
        except BaseException:
            await gateway.close()
            raise
        return cls(context, open_page, gateway)

    async def take_tab(self, request: Request) -> Tab:
        while self.idle and not self.idle[-1].reusable:
            await self.idle.pop().page.close()
        tab = self.idle.pop() if self.idle else await Tab.open(await self._open_page())
        origin = origin_of(request.url)
        for name, value in request.cookies.items():
            if self._given.get((origin, name)) != value:
                # A script that could read a secret could also send it elsewhere, or write it into the page.
                await tab.set_cookie(origin, name, value, "${" in request.settings.cookies.get(name, ""))
                self._given[origin, name] = value
        return tab
