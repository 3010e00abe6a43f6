"""The `fingerprint` condition: of a job's pages that say nearly the same, only the first passes."""

import hashlib
import json
import re

from pydantic import Field
from rensa import RMinHash

from pagelake import html
from pagelake.config.formats import Section
from pagelake.extraction.conditions.condition import Condition, Needs, Setting
from pagelake.extraction.conditions.region import Region, words_of
from pagelake.extraction.documents.convert import to_markdown
from pagelake.extraction.extractor import Memory
from pagelake.extraction.outcome import ExtractionError
from pagelake.extraction.page import Page

SIGNATURE_LENGTH = 128
_SEED = 1
_WORDS_IN_SHINGLE = 3
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)")


class Params(Section):
    """Skips a page whose text nearly equals that of an earlier page in the same job."""

    threshold: float = Field(0.9, ge=0.5, le=1)
    """The share of three-word runs that two pages must have in common."""
    selector: str | None = None
    """Compare what this CSS selector or XPath matches. Without it, the main content."""


class Fingerprint:
    needs = Needs.OTHER_PAGES

    def __init__(self, params: Params, setting: Setting) -> None:
        self._threshold = params.threshold
        self._region = Region(params.selector) if params.selector else None
        # Pages compete only under the same conditions. Were one changed so that a survivor no longer
        # passed, its duplicates would otherwise stay skipped in favour of a page that has no rows.
        guards = [use.model_dump() for use in setting.guards]
        identity = json.dumps([RMinHash.ALGORITHM_VERSION, params.model_dump(), guards], sort_keys=True)
        self._group = hashlib.sha256(identity.encode()).hexdigest()[:16]

    def objection(self, page: Page, memory: Memory) -> str | None:
        words = words_of(self._text(page).casefold())
        if not words:
            return None
        original = memory.original_of(page, self._group, _signature(words), self._threshold)
        return original and f"a near duplicate of {original}"

    def _text(self, page: Page) -> str:
        if self._region:
            return " ".join(map(html.text_of, self._region.nodes(page)))
        # Menus and footers would make all of a site's pages alike, and links differ between mirrors.
        try:
            return _LINK_TARGET.sub("]", to_markdown(page))
        except ExtractionError:
            return ""  # it has no text, though a map may still find data in it


def build(params: Params, setting: Setting) -> Condition:
    return Fingerprint(params, setting)


def _signature(words: list[str]) -> list[int]:
    runs = zip(*(words[start:] for start in range(min(_WORDS_IN_SHINGLE, len(words)))), strict=False)
    sketch = RMinHash(SIGNATURE_LENGTH, _SEED)
    sketch.update(list(map(" ".join, runs)))
    signature: list[int] = sketch.digest()
    return signature
