"""Arguments: a file of start URLs, the output file, the fields as JSON, and `crawl` or `list`."""

import json
import logging
import sys
from pathlib import Path

from scrapling.fetchers import FetcherSession
from scrapling.spiders import Spider

starts, output, fields, mode = sys.argv[1:]
FIELDS = {name: f"{css}::text" for name, css in json.loads(fields).items()}
seen = {"/p/0"}


class Shop(Spider):
    name = "shop"
    start_urls = Path(starts).read_text().split()
    concurrent_requests = 32
    logging_level = logging.WARNING

    def configure_sessions(self, manager):
        manager.add("plain", FetcherSession(impersonate=None, stealthy_headers=False))

    async def parse(self, response):
        yield {"url": response.url} | {name: response.css(css).get() for name, css in FIELDS.items()}
        if mode == "crawl":
            # Much quicker than leaving repeats to the duplicate filter.
            fresh = set(response.css("a::attr(href)").getall()) - seen
            seen.update(fresh)
            for link in fresh:
                yield response.follow(link)


Shop().start(use_uvloop=True).items.to_jsonl(output)
