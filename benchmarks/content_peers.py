"""A peer's main-content markdown. It runs in the peer's environment, and imports nothing of ours.

For each pickled batch of (url, body) on standard input, it writes the texts and the CPU seconds they took.
"""

import gc
import os
import pickle
import sys
import time
from collections.abc import Callable


def trafilatura() -> Callable[[str, bytes], str]:
    from trafilatura import extract

    return lambda url, body: extract(body, url=url, output_format="markdown") or ""


def crawl4ai() -> Callable[[str, bytes], str]:
    """What its crawler does to a fetched page, with its quicker pruning filter at its defaults."""
    from crawl4ai import DefaultMarkdownGenerator, LXMLWebScrapingStrategy, PruningContentFilterLXML

    scraper = LXMLWebScrapingStrategy()
    generator = DefaultMarkdownGenerator(content_filter=PruningContentFilterLXML())

    def convert(url: str, body: bytes) -> str:
        cleaned = scraper.scrap(url, body.decode(errors="replace")).cleaned_html
        return generator.generate_markdown(cleaned, base_url=url).fit_markdown or ""

    return convert


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a peer prints must not land among the replies.
    convert = {"trafilatura": trafilatura, "crawl4ai": crawl4ai}[sys.argv[1]]()
    gc.freeze()
    while batch := pickle.load(sys.stdin.buffer):
        started = time.process_time()
        texts = [str(convert(url, body)) for url, body in batch]
        pickle.dump((texts, time.process_time() - started), replies)
        replies.flush()


if __name__ == "__main__":
    main()
