"""The input of extraction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pagelake import html
from pagelake.extraction.outcome import ExtractionError


@dataclass
class Page:
    url: str
    """The final URL, which links resolve against and conditions see."""
    body: bytes
    content_type: str = "text/html"
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    labels: Sequence[str] = ()
    """From the job; the host's labels are in its file."""
    context: Mapping[str, Any] = field(default_factory=dict)
    page_url: str = ""
    """The URL asked for, where a redirect made it differ."""
    job_id: str = ""
    fetched_at: float | None = None
    rendered: bool = False

    @cached_property
    def document(self) -> html.Document:
        """The tree, parsed on first use and shared by every pipeline, so nobody may change it."""
        if reason := html.refusal(self.body):
            raise ExtractionError(reason)
        if not html.is_xml(self.body, self.content_type):
            return html.parse_accepted(self.body, self.content_type)
        try:
            return html.parse_xml(self.body, self.content_type)
        except ValueError as error:
            raise ExtractionError(str(error)) from None

    @cached_property
    def source(self) -> str:
        """The body as text, in the encoding that a browser would choose."""
        is_markup = "ml" in self.content_type.partition(";")[0].lower()
        is_html = is_markup and not html.is_xml(self.body, self.content_type)
        chosen = f"text/html; charset={self.document.encoding}" if is_html else self.content_type
        return html.decode(self.body, chosen)
