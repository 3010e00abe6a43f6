"""The main frame's requests during one visit: what is handed to the page, and what goes back to the turn.

The document itself is fetched by the HTTP client and handed to the browser. So size limits, truncation,
redirects and failures are those of any other page, and the browser never sees a download or an error page.
"""

import asyncio
import base64
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pagelake import html
from pagelake.fetch.fetcher import Fetcher, FetchError, Request, Response
from pagelake.render.shell import is_html

MAX_RELOADS = 3
_NOT_PASSED_ON = ("content-encoding", "content-length", "transfer-encoding", "content-disposition")
# Not the comma inside an expiry date, which no name and `=` follow.
_BETWEEN_COOKIES = re.compile(r", (?=[^\s;,=]+=)")


class Document:
    def __init__(self, http: Fetcher, request: Request, runs: Callable[[Response], bool]) -> None:
        self.request = request
        self._http = http
        self._runs = runs
        self._loads = 0
        self.source: Response | None = None
        """The answer that the page was built from, once there is one."""
        self.asked = False
        self.may_leave = True
        self.instead: asyncio.Future[Response | FetchError] = asyncio.get_running_loop().create_future()
        """Set when the visit ends with something other than a rendered page."""

    def end(self, outcome: Response | FetchError) -> None:
        if not self.instead.done():
            self.instead.set_result(outcome)

    async def answer(self, asked: dict[str, Any]) -> dict[str, Any] | None:
        """The DevTools form of the answer to a request of the main frame, or None to refuse it."""
        if not self._admits(asked):
            return None
        self.asked = True
        headers = {name.title(): value for name, value in asked["headers"].items()}
        request = replace(self.request, headers=headers | self.request.headers, cookies={})
        try:
            response = await self._http.fetch(request)
        except FetchError as error:
            self.end(error)
            return None
        if not self._is_run(response):
            self.end(response)
            return None
        self.source = response
        self._loads += 1
        return {
            "responseCode": response.status,
            "responseHeaders": _header_list(response.headers | {"content-type": _labelled_type(response)}),
            "body": base64.b64encode(response.body).decode(),
        }

    def _admits(self, asked: dict[str, Any]) -> bool:
        """Only the turn may go to another URL: it knows the scope, robots.txt and the pace."""
        url = asked["url"]
        same = asked["method"] == "GET" and url == self.request.url.partition("#")[0]
        if self.source is None:
            return True
        if not self.may_leave:
            return False
        if same and self._loads <= MAX_RELOADS:
            return True
        if same:
            self.end(FetchError("the page keeps reloading itself", transient=False))
        elif asked["method"] != "GET":
            self.end(FetchError("the page submits a form, which is not followed", transient=False))
        else:
            location = url + asked.get("urlFragment", "")
            self.end(Response(302, {"location": location}, b"", self.source.sent_at))
        return False

    def _is_run(self, response: Response) -> bool:
        if response.status >= 300 or not response.body:
            return False
        return is_html(response.headers.get("content-type", "")) and bool(self._loads or self._runs(response))


def _labelled_type(response: Response) -> str:
    """Left to guess, Chromium reads UTF-8 as Windows-1252, in the page and in the scripts that it loads."""
    stated, body = response.headers.get("content-type") or "text/html", response.body
    if "charset" in stated.lower():
        return stated
    is_open = body.isascii() and b"charset" not in body.lower()
    return f"{stated}; charset={'utf-8' if is_open else html.parse(body, stated).encoding}"


def _header_list(headers: dict[str, str]) -> list[dict[str, str]]:
    return [
        {"name": name, "value": value}
        for name, joined in headers.items()
        if name not in _NOT_PASSED_ON
        for value in (_BETWEEN_COOKIES.split(joined) if name == "set-cookie" else [joined])
    ]
