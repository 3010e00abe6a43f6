"""Arguments: a file of start URLs, the output file, the fields as JSON, and `crawl` or `list`."""

import json
import sys
from pathlib import Path

import scrapy
from scrapy.crawler import AsyncCrawlerProcess

starts, output, fields, mode = sys.argv[1:]
FIELDS = {name: f"{css}::text" for name, css in json.loads(fields).items()}


class Shop(scrapy.Spider):
    name = "shop"
    start_urls = Path(starts).read_text().split()

    def __init__(self):
        super().__init__()
        self.seen = {"/p/0"}

    def parse(self, response):
        yield {"url": response.url} | {name: response.css(css).get() for name, css in FIELDS.items()}
        if mode == "crawl":
            # Much quicker than leaving repeats to the duplicate filter.
            fresh = set(response.css("a::attr(href)").getall()) - self.seen
            self.seen |= fresh
            yield from response.follow_all(fresh)


process = AsyncCrawlerProcess(
    {
        "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
        "CONCURRENT_REQUESTS": 32,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
        "COOKIES_ENABLED": False,
        "DOWNLOAD_DELAY": 0,
        "FEEDS": {output: {"format": "jsonlines", "mode": "overwrite"}},
        "LOG_LEVEL": "WARNING",
        "REMOTE_CONTROL_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
    }
)
process.crawl(Shop)
process.start()
