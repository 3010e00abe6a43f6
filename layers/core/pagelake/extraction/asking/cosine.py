"""The `cosine` extractor: the passages of a page that are nearest in meaning to a topic, in clusters."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import Field

from pagelake.extraction.asking.params import Quiet
from pagelake.extraction.asking.questions import CLUSTERS, answers_to
from pagelake.extraction.documents import splitting
from pagelake.extraction.documents.convert import to_markdown
from pagelake.extraction.extractor import Extractor, Memory, Passage, Result, Scope
from pagelake.extraction.outcome import ExtractionError, Question
from pagelake.extraction.page import Page
from pagelake.extraction.records import checked_result

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MAX_PASSAGES = 3000
MAX_CHARACTERS = 1_500_000

_GAP = re.compile(r"\n\n+")
_HEADING = re.compile(r"#{1,6} [^\n]*")
_TARGET = re.compile(r"(?<=\])\([^()\s]*\)")


class Params(Quiet):
    semantic_filter: str | None = None
    """The topic. Without it nothing is filtered, and clusters rank by how typical of the page they are."""
    word_count_threshold: int = Field(10, ge=0)
    """The fewest words in a cluster."""
    sim_threshold: float = Field(0.3, ge=-1, le=1)
    """The least cosine similarity between a passage and `semantic_filter`."""
    max_dist: float = Field(0.2, ge=0)
    """The linkage distance up to which clusters are joined."""
    linkage_method: Literal["ward", "single", "complete", "average", "weighted", "centroid", "median"] = (
        "ward"
    )
    top_k: int = Field(3, ge=1)
    """The most clusters kept."""
    model_name: str = Field(DEFAULT_MODEL, min_length=1)
    """A repository on the Hugging Face hub, or a folder, with an ONNX model and its tokenizer.json."""


class CosineExtractor:
    schemas = ()

    def __init__(self, params: Params) -> None:
        self._params = params

    def extract(self, page: Page, passages: Sequence[Passage] | None, memory: Memory) -> Result:
        """One text from the step before is cut into paragraphs. Several are chunks, and stay as they are."""
        given = [Passage(to_markdown(page, main=False))] if passages is None else passages
        parts = list(dict.fromkeys(_paragraphs(given[0]) if len(given) == 1 else given))
        if len(parts) > MAX_PASSAGES or sum(len(part.text) for part in parts) > MAX_CHARACTERS:
            raise ExtractionError(
                f"the page has over {MAX_PASSAGES:,} passages or {MAX_CHARACTERS:,} characters;"
                " narrow it with a markdown step before"
            )
        clusters = answers_to([self._question(parts)], memory.answer)[0] if parts else []
        records, kept = [], []
        for index, cluster in enumerate(clusters):
            members = [parts[number] for number in cluster["members"]]
            kept.append(Passage("\n\n".join(member.text for member in members), members[0].headings))
            headings = list(kept[-1].headings)
            records.append(
                {"index": index, "score": cluster["score"], "headings": headings, "content": kept[-1].text}
            )
        result = checked_result(records, None, page, "cosine")
        result.passages = kept
        if not kept:
            result.reason = "no passage reaches sim_threshold and word_count_threshold"
        return result

    def _question(self, parts: Sequence[Passage]) -> Question:
        texts = [_TARGET.sub("", part.text).encode(errors="replace").decode() for part in parts]
        passages = [
            {
                "text": text,
                "heading": "".join(part.headings[-1:]),
                "words": len(list(splitting.by_windows(text, 1, 1))),
            }
            for text, part in zip(texts, parts, strict=True)
        ]
        return Question(CLUSTERS, {**self._params.model_dump(), "passages": passages})


def build(params: Params, scope: Scope) -> Extractor:
    return CosineExtractor(params)


def _paragraphs(whole: Passage) -> Iterator[Passage]:
    text = whole.text
    sections = splitting.Sections(text, whole.headings)
    cuts = [gap.end() for gap in _GAP.finditer(text) if not sections.is_in_code(gap.start())]
    for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True):
        paragraph = text[start:end].strip()
        if paragraph and not _HEADING.fullmatch(paragraph):
            yield Passage(paragraph, sections.headings_at(start))
