"""From what was fetched to what extraction reads."""

from pagelake.extraction.page import Page
from pagelake.raw.capture import Capture


def page_of(capture: Capture) -> Page:
    return Page(
        url=capture.final_url or capture.url,
        body=capture.body,
        content_type=capture.headers.get("content-type") or "text/html",
        status=capture.http_status or 200,
        headers=capture.headers,
        labels=capture.labels,
        context=capture.context,
        page_url=capture.url,
        job_id=capture.job_id,
        fetched_at=capture.fetched_at,
        rendered=capture.rendered,
    )
