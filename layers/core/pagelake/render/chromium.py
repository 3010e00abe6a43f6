"""One running browser, with the Playwright driver that steers it.

`python -m pagelake.render.chromium` exits with 0 if one can be started.
"""

import asyncio
import contextlib
import logging
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from playwright.async_api import (
    Browser,
    BrowserContext,
    CDPSession,
    Error,
    Page,
    Playwright,
    async_playwright,
)
from playwright.async_api import TimeoutError as PlaywrightTimeoutError

from pagelake.fetch.fetcher import FetchError
from pagelake.render.program import SETTING, Program, find_program

logger = logging.getLogger(__name__)

LAUNCH_SECONDS = 45
LAUNCH_TRIES = 3
CLOSE_SECONDS = 5

# Chromium reads only the last of each list, so what matters in Playwright's lists is repeated here.
_DISABLED_FEATURES = (
    # Requests of the browser's own.
    "AimEnabled",
    "AutofillServerCommunication",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PreconnectToSearch",
    "Translate",
    "WebRtcHideLocalIpsWithMdns",
    # Requests that were not asked for, or that go wrong while they are intercepted.
    "AvoidCorsURLLoaderRestartOnRedirect",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "Prerender2",
    # A new frame, compositor or process for every page.
    "BackForwardCache",
    "PaintHolding",
    "ProactivelySwapBrowsingInstance",
    "RenderDocument",
    "SpareRendererForSitePerProcess",
    # Parts of Chrome's own interface that are web pages, and are loaded for every window.
    "PreloadTopChromeWebUI",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup",
)
_ENABLED_FEATURES = (
    # A cookie goes only to the port that it is for, as a host's headers do.
    "EnablePortBoundCookies",
    "SkipListAccountsWithoutGaiaCookies",
)
_FLAGS = (
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
    f"--enable-features={','.join(_ENABLED_FEATURES)}",
    # The only way out is a host's gateway: no name is looked up here, and nothing goes by UDP.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-domain-reliability",
    "--no-pings",
    "--blink-settings=imagesEnabled=false",
    "--disable-remote-fonts",
    "--disable-gpu",
    "--disable-webgl",
    "--in-process-gpu",
    "--js-flags=--max-old-space-size=1024",
)
_HARMLESS = (
    *("PATH", "HOME", "USER", "LANG", "LC_", "TZ", "TMP", "TEMP", "XDG_", "LD_LIBRARY_PATH", "FONTCONFIG_"),
    *("SNAP", "CHROME_", "SYSTEMROOT", "LOCALAPPDATA", "APPDATA", "PROGRAMFILES"),
)
_NO_BROWSER = f"no browser: install Chrome or Chromium (`make browser` does), or set {SETTING} to its path"


@dataclass
class Chromium:
    browser: Browser
    _driver: Playwright
    _session: CDPSession
    _process_id: int

    @classmethod
    async def launch(cls) -> Chromium:
        program = find_program()
        driver = await async_playwright().start()
        try:
            browser = await _launch(driver, program)
            session = await browser.new_browser_cdp_session()
            processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
        except BaseException:
            await driver.stop()
            raise
        return cls(browser, driver, session, next(it["id"] for it in processes if it["type"] == "browser"))

    async def answers(self) -> bool:
        try:
            await asyncio.wait_for(self._session.send("Browser.getVersion"), CLOSE_SECONDS)
        except Error, TimeoutError:
            return False
        return True

    async def new_context(self, **options: Any) -> tuple[BrowserContext, Callable[[], Awaitable[Page]]]:
        """A context, and the way to open its pages. One call at a time, of either.

        Each page gets a window of its own. Playwright would put them in one, and only its front tab is drawn.
        """
        before = await self._context_ids()
        context = await self.browser.new_context(**options)
        (context_id,) = await self._context_ids() - before

        async def open_page() -> Page:
            target = {"url": "about:blank", "browserContextId": context_id, "newWindow": True}
            # Pop-ups of the context's other pages may come meanwhile, each with a URL.
            async with context.expect_page(lambda page: page.url == "about:blank", timeout=0) as opened:
                await self._session.send("Target.createTarget", target)
            return await opened.value

        return context, open_page

    async def _context_ids(self) -> set[str]:
        return set((await self._session.send("Target.getBrowserContexts"))["browserContextIds"])

    async def close(self) -> None:
        """Ends the browser even if it no longer answers."""
        try:
            await asyncio.wait_for(self.browser.close(), CLOSE_SECONDS)
        except TimeoutError:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._process_id, getattr(signal, "SIGKILL", signal.SIGTERM))
        except Error as error:
            logger.debug("the browser was gone already: %s", error)
        await self._driver.stop()


async def _launch(driver: Playwright, program: Program, tries: int = LAUNCH_TRIES) -> Browser:
    try:
        return await driver.chromium.launch(
            executable_path=program.path,
            chromium_sandbox=program.sandbox,
            args=[*_FLAGS, *program.flags],
            env={**_harmless_environment(), **program.environment},
            timeout=LAUNCH_SECONDS * 1000,
            # Ctrl-C is the caller's to handle: it ends its turn, and then the browser.
            handle_sigint=False,
        )
    except Error as error:
        if "Executable doesn't exist" in error.message:
            raise FetchError(_NO_BROWSER, transient=False) from None
        if program.sandbox and "sandbox" in error.message.lower():
            logger.warning("Chromium's sandbox cannot run on this system, so pages are rendered without it")
            return await _launch(driver, replace(program, sandbox=False), tries)
        logger.warning("the browser did not start: %s", error.message)
        # Chromium sometimes crashes as it starts. One that hangs has used up its time.
        if tries > 1 and not isinstance(error, PlaywrightTimeoutError):
            return await _launch(driver, program, tries - 1)
        cause = error.message.partition("\n")[0]
        raise FetchError(f"no browser: {program.path} did not start ({cause})", transient=False) from None


def _harmless_environment() -> dict[str, str]:
    """A process that runs strangers' code is given no credentials to find."""
    return {name: value for name, value in os.environ.items() if name.upper().startswith(_HARMLESS)}


async def _check() -> None:
    chromium = await Chromium.launch()
    print(f"Chromium {chromium.browser.version} at {find_program().path or 'the place Playwright keeps it'}")
    await chromium.close()


if __name__ == "__main__":
    try:
        asyncio.run(_check())
    except FetchError as failure:
        sys.exit(str(failure))
