"""The `raw` extractor: the page as it came, decoded but otherwise untouched."""

from collections.abc import Sequence

from pagelake.config.strict import Strict
from pagelake.extraction.extractor import Extractor, Memory, Passage, Result, Scope
from pagelake.extraction.outcome import Row
from pagelake.extraction.page import Page


class Params(Strict):
    """Keeps the page's source."""


class RawPage:
    schemas = ()

    def extract(self, page: Page, passages: Sequence[Passage] | None, memory: Memory) -> Result:
        return Result([Row({"content": page.source, "content_type": page.content_type}, None, "raw")])


def build(params: Params, scope: Scope) -> Extractor:
    return RawPage()
