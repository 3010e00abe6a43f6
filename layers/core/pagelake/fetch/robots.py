"""robots.txt, as RFC 9309 has it."""

import asyncio
import base64
import re
import zlib
from functools import lru_cache
from typing import Any

from protego import Protego

from pagelake import urls
from pagelake.fetch.client import HostClient
from pagelake.fetch.fetcher import Fetcher, FetchError, TimedOutError
from pagelake.fetch.offload import offload
from pagelake.frontier.jobs import Job
from pagelake.ports import Item, Ports
from pagelake.raw.screening import REDIRECTS, status_reason

# Sections 2.3.1.2, 2.4 and 2.5.
_MAX_REDIRECTS, _MAX_AGE_SECONDS, _MAX_BYTES = 5, 86400, 512 * 1024
_MAX_STORED_BYTES = 250_000
# On a stack every message is a job, and a trickle of single URLs should not double a host's requests.
_SHARED_SECONDS = 3600
_FAILURE_STANDS_SECONDS = 60
_SILENCES_BEFORE_PROBE = 5
_LINE = re.compile(r"^[ \t]*+([\w-]+(?: agent)?)[ \t]*:[ \t]*(.*)", re.MULTILINE | re.IGNORECASE)
_US = "us"


def _token(text: str) -> str:
    return re.split(r"[^\w*-]", text.strip(), maxsplit=1)[0].lower()


class Rules:
    def __init__(self, text: str, user_agent: str) -> None:
        # Section 2.2.1: a group is ours if it names our product token. The library takes any part of it.
        own = _token(user_agent.partition("compatible;")[2] or user_agent)

        def plain(line: re.Match[str]) -> str:
            if not re.fullmatch(r"(?i)user[- ]?agent", line[1]):
                return f"{line[1]}: {line[2]}"
            agent = _token(line[2])
            return f"User-agent: {_US if agent == own else '*' if agent == '*' else 'others'}"

        text = _LINE.sub(plain, "\n".join(text.splitlines()))
        self._parsed = Protego.parse(text)
        self._has_rules = bool(re.search(r"(?i)dis+al+[oa]w:?[ \t]*[^\s:#]", text))
        self.crawl_delay = self._parsed.crawl_delay(_US) or 0
        self.sitemaps = list(self._parsed.sitemaps)

    def allow(self, url: str) -> bool:
        return not self._has_rules or self._parsed.can_fetch(url.partition("#")[0], _US)


_rules = lru_cache(maxsize=128)(Rules)


class Robots:
    """The rules of one host's origins, for one turn. With no `ports`, nothing is remembered."""

    def __init__(
        self, client: HostClient, http: Fetcher, ports: Ports | None = None, job: Job | None = None
    ) -> None:
        self._client = client
        self._http = http
        self._ports = ports
        self._job = job
        self._known: dict[str, Rules | str] = {}
        self._loading = asyncio.Lock()

    async def rules(self, url: str, bare: bool) -> Rules:
        """Raises FetchError while the file is unreachable, which forbids the whole origin."""
        origin = urls.origin_of(url)
        if origin not in self._known or self._seems_down():
            async with self._loading:
                if origin not in self._known or self._seems_down():
                    self._known[origin] = await self._load(origin, bare)
        rules = self._known[origin]
        if isinstance(rules, str):
            raise FetchError(rules, transient=False)
        if rules.crawl_delay and self._client.settings.robots:
            self._client.pacer.at_least(rules.crawl_delay)
        return rules

    def _seems_down(self) -> bool:
        """Asking for robots.txt again tells a dead host, whose URLs can all fail at once, from bad pages."""
        return self._client.pacer.pace.silences >= _SILENCES_BEFORE_PROBE

    async def _load(self, origin: str, bare: bool) -> Rules | str:
        settings, pace = self._client.settings, self._client.pacer.pace
        stored, age = await self._recall(origin)
        if "text" in stored and not self._seems_down():
            return _rules(zlib.decompress(base64.b64decode(stored["text"])).decode(), settings.user_agent)
        # A host that has answered in this job is given longer to come back.
        tries = stored.get(
            "tries", settings.retries + (4 if "text" in stored else 2 if settings.retries else 1)
        )
        failures = stored.get("failures", 0)
        if failures >= tries and age < _FAILURE_STANDS_SECONDS:
            pace.silences = 0
            return str(stored["error"])
        while True:
            try:
                text = await self._download(origin, bare)
            except FetchError as error:
                pace.silences, failures = 0, failures + (2 if isinstance(error, TimedOutError) else 1)
                if not error.transient:
                    return str(error)
                reason = f"robots.txt could not be read, which forbids fetching for now: {error}"
                await self._remember(origin, {"error": reason, "failures": failures, "tries": tries})
                if failures >= tries:
                    return reason
                self._client.pacer.hold(min(2 ** (failures - 1), 60))
            else:
                packed = base64.b64encode(zlib.compress(text.encode())).decode()
                if len(packed) <= _MAX_STORED_BYTES:
                    await self._remember(origin, {"text": packed})
                return _rules(text, settings.user_agent)

    async def _download(self, origin: str, bare: bool) -> str:
        url = f"{origin}/robots.txt"
        for hop in range(_MAX_REDIRECTS + 1):
            request = self._client.request(url, bare or urls.origin_of(url) != origin, first_bytes=_MAX_BYTES)
            try:
                response = await self._client.send(self._http, request, may_postpone=hop == 0)
            finally:
                if urls.host_of(url) != urls.host_of(origin):
                    await self._http.release(urls.host_of(url))
            if response.status >= 500 or response.status == 429:
                raise FetchError(status_reason(response.status), transient=True)
            if response.status not in REDIRECTS:
                body = response.body if response.status < 300 else b""
                # Half a rule would match more than the whole.
                whole_lines = body if len(body) < _MAX_BYTES else body.rpartition(b"\n")[0]
                return whole_lines.decode("utf-8-sig", "replace")
            try:
                url = urls.normalise(urls.resolve(url, response.headers.get("location", "")) or "")
            except urls.BadUrlError:
                break
        return ""

    async def _recall(self, origin: str) -> tuple[dict[str, Any], float]:
        ports, job = self._ports, self._job
        if not ports or not job or not (item := await offload(ports, ports.state.get, *_key(origin))):
            return {}, 0
        at, is_failure = item.value["at"], "error" in item.value
        oldest = job.created_at - (_SHARED_SECONDS if ports.remote and not is_failure else 0)
        age = ports.now() - at
        return (item.value, age) if at >= oldest and age < _MAX_AGE_SECONDS else ({}, 0)

    async def _remember(self, origin: str, value: dict[str, Any]) -> None:
        if ports := self._ports:
            item = Item(*_key(origin), {**value, "at": ports.now()}, expires=ports.now() + _MAX_AGE_SECONDS)
            await offload(ports, ports.state.put_many, [item])
            self._client.pacer.checkpoint()


def _key(origin: str) -> tuple[str, str]:
    return f"host#{urls.host_of(origin)}", f"robots#{origin}"
