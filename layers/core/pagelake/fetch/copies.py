"""What earlier jobs left for later ones: each URL's validators, and each crawl's pages."""

from collections.abc import Iterable
from typing import Any

from pagelake.config.settings import FetchSettings
from pagelake.errors import MissingObjectError
from pagelake.fetch.pacer import http_date
from pagelake.frontier.entry import Entry, url_key
from pagelake.ports import Item, Key, ObjectStore, State
from pagelake.raw.capture import Address, Capture
from pagelake.raw.reader import read_capture
from pagelake.urls import host_of

KEEP_SECONDS = 400 * 86400


def copy_key(url: str) -> Key:
    return f"copies#{host_of(url)}", url_key(url)


def crawled_key(entry: Entry) -> Key:
    return f"crawled#{entry.crawl}", url_key(entry.url)


def variant_of(settings: FetchSettings) -> str:
    """Other headers or cookies may get another page, for which the old validators say nothing."""
    return url_key(repr((settings.user_agent, settings.headers, settings.cookies, settings.proxy)))[:8]


def find_copies(state: State, urls: Iterable[str], variant: str) -> dict[str, dict[str, Any]]:
    keys = {copy_key(url): url for url in urls}
    return {
        keys[key]: item.value
        for key, item in state.get_many(keys).items()
        if item.value["variant"] == variant
    }


def conditions_of(capture: Capture) -> dict[str, str]:
    """The headers that ask whether this page has changed."""
    if capture.outcome != "fetched" or capture.rendered or capture.final_url != capture.url:
        return {}
    conditions = {}
    if etag := capture.headers.get("etag"):
        conditions["If-None-Match"] = etag
    modified = capture.headers.get("last-modified")
    # RFC 9110, 8.8.2.2: a page sent within the second that it changed could change again unnoticed.
    if modified and modified != capture.headers.get("date") and http_date(modified):
        conditions["If-Modified-Since"] = modified
    return {name: value for name, value in conditions.items() if len(value) < 1000 and value.isascii()}


def copy_forward(objects: ObjectStore, address: Address, capture: Capture) -> bool:
    """Give the capture the stored page. False if retention has removed it."""
    try:
        stored = read_capture(objects, address)
    except MissingObjectError:
        return False
    if stored.url != capture.url or stored.outcome != "fetched":
        return False
    capture.outcome, capture.reason, capture.gone, capture.rendered = "fetched", None, False, False
    capture.final_url, capture.http_status = stored.final_url, stored.http_status
    capture.headers, capture.body = stored.headers, stored.body
    return True


def crawled_pages(state: State, entry: Entry, limit: int) -> list[Item]:
    return state.scan(crawled_key(entry)[0], after=entry.after, limit=limit)
