"""Does what one entry asks for, and says what should become of it."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from pagelake import urls
from pagelake.fetch.client import HostClient
from pagelake.fetch.copies import copy_forward, crawled_pages
from pagelake.fetch.fetcher import Fetcher, FetchError, TimedOutError
from pagelake.fetch.following import Follower
from pagelake.fetch.offload import offload
from pagelake.fetch.pacer import MAX_WAIT_SECONDS, SLOW_DOWN_STATUSES
from pagelake.fetch.robots import Robots
from pagelake.fetch.scope import Scope
from pagelake.fetch.sitemaps import MAX_SITEMAP_BYTES, read_sitemap
from pagelake.fetch.visit import Visit
from pagelake.frontier.entry import Entry
from pagelake.frontier.frontier import place_of
from pagelake.frontier.jobs import add_note
from pagelake.frontier.policy import Policy
from pagelake.frontier.redirects import note_redirect
from pagelake.ports import Ports
from pagelake.raw.capture import Address, Capture

_RETRIED_STATUSES = {408, 425, 500, 502, 504, *range(520, 525), *SLOW_DOWN_STATUSES}
# Being told to slow down says nothing against the page, so it gets more tries.
_EXTRA_TRIES_WHEN_SLOWED = 2
_RECHECKS_AT_ONCE = 1000


@dataclass(slots=True)
class Outcome:
    capture: Capture | None = None
    """To be stored, which ends the entry."""
    again: Entry | None = None
    """To take the entry's place, after `delay` seconds."""
    delay: float = 0
    found: list[Entry] = field(default_factory=list)


class Errands:
    def __init__(
        self, ports: Ports, policy: Policy, client: HostClient, http: Fetcher, fetcher: Fetcher
    ) -> None:
        self._ports = ports
        self._policy = policy
        self._client = client
        self._fetcher = fetcher
        self._robots = Robots(client, http, ports, policy.job)
        self._follower = Follower(policy)

    async def run(self, entry: Entry, copy: dict[str, Any] | None) -> Outcome:
        """`copy` holds the validators and address of the URL's stored page, if it has them."""
        if entry.kind in ("skipped", "failed"):
            return self.give_up(entry, entry.reason or "", skipped=entry.kind == "skipped")
        if entry.kind == "recheck":
            return await self._recheck(entry)
        capture = self._capture(entry)
        self._client.pacer.checkpoint()
        try:
            outcome = await (
                self._sitemap(entry, capture) if entry.kind == "sitemap" else self._page(entry, capture, copy)
            )
        except FetchError as error:
            return await self.failed(entry, error)
        # After a pause too long to wait for, another try would only lose the status that explains it.
        pause = self._client.pacer.pace.not_before - self._ports.now()
        if capture.http_status in _RETRIED_STATUSES and pause <= MAX_WAIT_SECONDS:
            extra = _EXTRA_TRIES_WHEN_SLOWED if capture.http_status == 429 else 0
            return self._retry(entry, extra) or outcome
        return outcome

    async def failed(self, entry: Entry, error: FetchError) -> Outcome:
        fewer = isinstance(error, TimedOutError) and self._client.settings.retries > 1
        if error.transient and (retry := self._retry(entry, -1 if fewer else 0)):
            return retry
        if entry.peek:
            return Outcome(
                again=replace(entry, lane="fetch", peek=False, attempts=0, render_error=str(error))
            )
        outcome = self.give_up(entry, str(error))
        if entry.stored and outcome.capture:
            await self._fall_back(Address(*entry.stored), outcome.capture)
        return outcome

    def give_up(self, entry: Entry, reason: str, skipped: bool = False) -> Outcome:
        if entry.kind == "recheck":
            return Outcome()
        capture = self._capture(entry)
        capture.outcome, capture.reason = "skipped" if skipped else "failed", reason
        return Outcome(capture)

    def _retry(self, entry: Entry, extra: int = 0) -> Outcome | None:
        retries = self._client.settings.retries
        if not retries or entry.attempts >= retries + extra:
            return None
        return Outcome(again=replace(entry, attempts=entry.attempts + 1), delay=min(2**entry.attempts, 60))

    async def _page(self, entry: Entry, capture: Capture, copy: dict[str, Any] | None) -> Outcome:
        visit = self._visit(entry, capture, self._follower.scope(entry) if entry.crawl else None)
        await visit.make(copy["conditions"] if copy else {}, only_if_needed=entry.peek)
        if copy and capture.http_status == 304:
            address = Address(*copy["address"])
            if await offload(self._ports, copy_forward, self._ports.objects, address, capture):
                # What this job itself fetched before a crash is still news.
                capture.not_modified = copy["news_in"] != capture.job_id
            else:
                await visit.make({})
        capture.fetched_at = round(self._ports.now(), 3)
        if (
            entry.stored
            and capture.outcome == "failed"
            and not capture.gone
            and capture.http_status not in _RETRIED_STATUSES
        ):
            await self._fall_back(Address(*entry.stored), capture)
        entry = self._follower.carried(entry, capture.final_url or entry.url)
        if visit.target:
            target = self._policy.place(replace(visit.target, scope=entry.scope))
            if fault := await offload(
                self._ports, note_redirect, self._ports, capture.job_id, entry.url, target.url
            ):
                raise FetchError(fault, transient=False)
            return Outcome(capture, found=[target])
        found = await self._crawl_on(entry, capture) if entry.crawl else []
        if capture.outcome == "fetched" and not capture.rendered and (entry.lane == "fetch" or entry.peek):
            capture.may_render = self._client.settings.render == "auto"
            capture.render_error = entry.render_error
            capture.entry = place_of(entry)
        return Outcome(capture, found=found)

    async def _crawl_on(self, entry: Entry, capture: Capture) -> list[Entry]:
        found = []
        if capture.outcome == "fetched":
            try:
                found = self._follower.links(entry, capture)
            except ValueError as error:
                note = f"could not follow the links of {entry.url}: {error}"
                await offload(self._ports, add_note, self._ports, capture.job_id, note)
        if entry.start:
            named: list[str] = []
            if self._policy.crawl(urls.host_of(entry.url)).sitemap is True:
                # Only a host whose robots.txt is not obeyed can fail here, and its page has been fetched.
                with suppress(FetchError):
                    named = (await self._robots.rules(entry.url, entry.bare)).sitemaps
            found += self._follower.beside_start(entry, named)
        return found

    async def _fall_back(self, address: Address, capture: Capture) -> None:
        """With no rendering to be had, the HTTP page is still worth its rows."""
        reason = capture.reason
        if await offload(self._ports, copy_forward, self._ports.objects, address, capture):
            capture.render_error = reason

    async def _sitemap(self, entry: Entry, capture: Capture) -> Outcome:
        visit = self._visit(entry, capture, None)
        await visit.make(
            {},
            any_type=True,
            settings=self._client.settings.model_copy(update={"max_bytes": MAX_SITEMAP_BYTES}),
        )
        # Its row explains where pages came from; it has no records, and so none to clear.
        body, capture.body, capture.gone = capture.body, b"", False
        if visit.target or capture.http_status != 200:
            if capture.http_status == 404 and not entry.via:
                capture.outcome, capture.reason = "skipped", "no sitemap: HTTP 404"
            return Outcome(capture, found=[visit.target] if visit.target else [])
        try:
            sitemap = await asyncio.to_thread(read_sitemap, body)
            found = self._follower.listed(entry, sitemap)
        except ValueError as error:
            raise FetchError(str(error), transient=False) from None
        capture.outcome, capture.reason = (
            "skipped",
            f"a sitemap: {len(found)} of its {len(sitemap.urls)} URLs are in scope",
        )
        return Outcome(capture, found=found)

    async def _recheck(self, entry: Entry) -> Outcome:
        """Queue the pages that this crawl had last time, so that a deleted one is seen to be gone."""
        earlier = await offload(self._ports, crawled_pages, self._ports.state, entry, _RECHECKS_AT_ONCE)
        again = replace(entry, after=earlier[-1].key) if len(earlier) == _RECHECKS_AT_ONCE else None
        return Outcome(again=again, found=self._follower.rechecks(entry, earlier))

    def _visit(self, entry: Entry, capture: Capture, scope: Scope | None) -> Visit:
        return Visit(self._client, self._robots, self._fetcher, entry, capture, scope)

    def _capture(self, entry: Entry) -> Capture:
        job = self._policy.job
        return Capture(
            entry.url,
            job.id,
            round(self._ports.now(), 3),
            depth=entry.depth,
            job_name=job.name,
            labels=list(job.options.labels),
            context=job.options.context | (entry.context or {}),
            pipelines=job.options.pipelines,
        )
