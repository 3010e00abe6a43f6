"""Runs in a peer's environment: `render_peer.py PEER BROWSER TABS FIELDS URL_FILE` prints a record a line.

Each peer is set up as its documentation advises for speed, and waits for the title as it must to be right.
"""

import asyncio
import json
import sys
from pathlib import Path

from playwright.async_api import BrowserType

PEER, BROWSER, TABS, FIELDS = sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4].split(",")
URLS = Path(sys.argv[5]).read_text().split()
LOOPBACK_ONLY = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def with_the_given_browser(launch):
    """crawl4ai has no setting for the program's path."""

    def launch_it(*positional, **options):
        arguments = [*(options.get("args") or ()), *LOOPBACK_ONLY]
        given = {"executable_path": BROWSER, "channel": None, "chromium_sandbox": False, "args": arguments}
        return launch(*positional, **options | given)

    return launch_it


async def crawl4ai():
    """Text and light modes, no style sheets or cache, a session for each tab, and the lxml strategy."""
    from crawl4ai import (
        AsyncWebCrawler,
        BrowserConfig,
        CacheMode,
        CrawlerRunConfig,
        JsonXPathExtractionStrategy,
    )

    fields = [{"name": name, "selector": f".//p[@class='{name}']", "type": "text"} for name in FIELDS]
    strategy = JsonXPathExtractionStrategy({"baseSelector": "//main", "fields": fields})

    async def work(crawler, tab):
        config = CrawlerRunConfig(
            cache_mode=CacheMode.BYPASS,
            session_id=f"tab-{tab}",
            wait_for="css:.title",
            delay_before_return_html=0,
            extraction_strategy=strategy,
            verbose=False,
        )
        for url in URLS[tab::TABS]:
            result = await crawler.arun(url, config=config)
            for record in json.loads(result.extracted_content or "[]"):
                print(json.dumps(record))

    browser = BrowserConfig(text_mode=True, light_mode=True, avoid_css=True, verbose=False)
    async with AsyncWebCrawler(config=browser) as crawler:
        await asyncio.gather(*(work(crawler, tab) for tab in range(TABS)))


async def crawlee():
    """Assets blocked, storage in memory, no fingerprints, and one call that reads all the fields."""
    from crawlee import ConcurrencySettings
    from crawlee.crawlers import PlaywrightCrawler
    from crawlee.storage_clients import MemoryStorageClient

    crawler = PlaywrightCrawler(
        fingerprint_generator=None,
        storage_client=MemoryStorageClient(),
        configure_logging=False,
        concurrency_settings=ConcurrencySettings(TABS, TABS, desired_concurrency=TABS),
    )

    @crawler.pre_navigation_hook
    async def block(context):
        await context.block_requests()

    @crawler.router.default_handler
    async def read(context):
        await context.page.wait_for_selector(".title", state="attached")
        script = """(names) => Object.fromEntries(
            names.map((name) => [name, document.querySelector('.' + name).textContent]))"""
        print(json.dumps(await context.page.evaluate(script, FIELDS)))

    await crawler.run(URLS)


if __name__ == "__main__":
    BrowserType.launch = with_the_given_browser(BrowserType.launch)
    BrowserType.launch_persistent_context = with_the_given_browser(BrowserType.launch_persistent_context)
    asyncio.run({"crawl4ai": crawl4ai, "crawlee": crawlee}[PEER]())
