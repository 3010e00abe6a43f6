"""What is done in a loaded page before it is read: waiting, the user's scripts, scrolling and clicking."""

import asyncio
import json
import time
from collections.abc import Sequence
from typing import Any

from playwright.async_api import CDPSession, Error

from pagelake.config.settings import FetchSettings
from pagelake.fetch.fetcher import FetchError, TimedOutError
from pagelake.html import is_xpath
from pagelake.render.document import Document
from pagelake.render.traffic import Traffic
from pagelake.render.waiting import Look, Settling
from pagelake.render.window import Window

FIRST_PAUSE = 0.025
LONGEST_PAUSE = 0.2
_NAVIGATED = (
    "context was destroyed",
    "navigated or closed",
    "Cannot find context",
    "default execution context",
)


class Visit:
    def __init__(
        self,
        session: CDPSession,
        window: Window,
        document: Document,
        traffic: Traffic,
        fields: Sequence[str],
        until: float,
    ) -> None:
        self._session = session
        self._window = window
        self._document = document
        self._traffic = traffic
        self._fields = [_selector(field) for field in fields]
        self._until = until
        self.cut_short = False
        """Whether the page was still growing when its time ran out."""

    async def prepare(self, settings: FetchSettings) -> None:
        look = await self._settle(hurry=settings.scripted)
        for script in settings.js_code:
            await self._evaluate(f"(async () => {{{script}\n}})().then(() => null)", "js_code")
            look = await self._settle(hurry=True)
        look = await self._grow(settings, look)
        if settings.wait_for and await self._wait_for(settings.wait_for):
            look = await self._grow(settings, await self._settle(hurry=True))
        if settings.wait_time:
            await asyncio.sleep(settings.wait_time)
        if settings.wait_time or (settings.scripted and (look.empty or look.placeholder)):
            look = await self._settle()
        if look.empty:
            self._explain_emptiness()

    async def read(self, max_length: int) -> str | None:
        """The page's HTML, or None if it is longer than `max_length`."""
        html: str | None = await self._sense("finish", max_length)
        return html

    async def _settle(self, hurry: bool = False) -> Look:
        """With `hurry`, missing fields are no reason to linger: a later step may be what brings them."""
        started = time.monotonic()
        settling = Settling(started)
        pause = FIRST_PAUSE
        while True:
            look = await self._look([] if hurry else self._fields, pause)
            now = time.monotonic()
            unfilled = (look.empty or look.placeholder) and not self._traffic.open and look.next_timer is None
            if (look.needs_frames or (unfilled and now > started + 0.5)) and await self._window.show():
                settling = Settling(time.monotonic())
            elif settling.is_over(look, self._traffic.open.values(), self._traffic.events, now):
                break
            if now >= self._until:
                self.cut_short = settling.is_growing(now)
                break
            await self._traffic.ended(LONGEST_PAUSE)
            waited = 0 if settling.confirming else (now - started) / 4
            pause = min(max(FIRST_PAUSE, waited), LONGEST_PAUSE)
        return await self._look(self._fields, 0) if hurry and self._fields else look

    async def _look(self, fields: Sequence[object], pause: float) -> Look:
        # There is nothing to see until the document is parsed, or while it reloads.
        while (report := await self._sense("look", fields, pause, self._window.shown)) is None:
            await asyncio.sleep(FIRST_PAUSE)
        look = Look(**report)
        self._traffic.forget(look.unread)
        return look

    async def _grow(self, settings: FetchSettings, look: Look) -> Look:
        """Scroll and click until a round of both brings nothing."""
        while settings.scroll or settings.load_more:
            if time.monotonic() >= self._until:
                self.cut_short = True
                break
            before = look.growth
            # A button that turns out to be a link must not carry the items away.
            self._document.may_leave = False
            if settings.scroll:
                await self._sense("scroll")
                look = await self._settle(hurry=True)
            if settings.load_more and await self._sense(
                "click", _selector(settings.load_more), of="load_more"
            ):
                look = await self._settle(hurry=True)
            if look.growth == before:
                break
        return look

    async def _wait_for(self, expression: str) -> bool:
        """Returns whether there was any waiting to do."""
        waited = False
        while not await self._sense("has", _selector(expression), of="wait_for"):
            if time.monotonic() >= self._until:
                self._explain_emptiness()
                raise FetchError(f"wait_for: nothing matched {expression} in time", transient=False)
            waited = True
            await asyncio.sleep(LONGEST_PAUSE / 2)
        return waited

    def _explain_emptiness(self) -> None:
        """A page that is empty because its data failed to come is a failed fetch, and worth another try."""
        if failure := self._traffic.failure:
            raise FetchError(f"the page's data did not come: {failure}", transient=True)
        if self._traffic.open and time.monotonic() >= self._until:
            raise TimedOutError("timed out: the page was still waiting for its data")

    async def _sense(self, name: str, *arguments: object, of: str = "the page") -> Any:
        return await self._evaluate(f"window.__pagelake?.{name}(...{json.dumps(arguments)})", of)

    async def _evaluate(self, expression: str, source: str) -> Any:
        """The expression's value, or None if the page reloaded under it."""
        call = {"expression": expression, "awaitPromise": True, "returnByValue": True}
        try:
            answer = await self._session.send("Runtime.evaluate", call)
        except Error as error:
            if any(sign in error.message for sign in _NAVIGATED):
                return None
            raise
        if details := answer.get("exceptionDetails"):
            thrown = details.get("exception", {})
            message = str(thrown.get("description") or thrown.get("value") or details["text"])
            raise FetchError(f"{source} failed: {message.splitlines()[0][:300]}", transient=False)
        return answer["result"].get("value")


def _selector(expression: str) -> dict[str, object]:
    return {"expression": expression, "xpath": is_xpath(expression)}
