"""A document's description and keywords, written by Claude."""

from typing import Any

from pagelake.extraction.asking.questions import (
    Lookup,
    Reply,
    answers_to,
    claude_question,
    object_schema,
    quoted_page,
)
from pagelake.extraction.documents.summary import HEURISTIC, MAX_KEYWORDS

MAX_CHARACTERS = 12_000
"""From the start of the text, which is enough for its subject."""
_MAX_DESCRIPTION = 1000
_SYSTEM = (
    "Describe a web page for a search index, in the page's own language. Answer with a JSON object:"
    f' "description" is one or two sentences on what the page says, and "keywords" lists up to {MAX_KEYWORDS}'
    " words or short phrases that it is about, capitalised as usual."
)
_ANSWER = object_schema(
    description={"type": "string"}, keywords={"type": "array", "items": {"type": "string"}}
)


def described(title: str | None, markdown: str, model: str | None, lookup: Lookup) -> dict[str, Any]:
    """Columns of `documents`. If the model gives none, the heuristic's stay, and `described_by` says why."""
    text = quoted_page(f"{title or ''}\n\n{markdown[:MAX_CHARACTERS]}".strip())
    question = claude_question("describe", _SYSTEM, [text], _ANSWER, model)
    reply = Reply.of(answers_to([question], lookup)[0])
    try:
        return {**_columns(reply.data()), "described_by": reply.model}
    except ValueError as error:
        return {"described_by": f"{HEURISTIC}, since {error}"}


def _columns(data: dict[str, Any]) -> dict[str, Any]:
    description, keywords = data.get("description"), data.get("keywords")
    is_text = isinstance(description, str) and 0 < len(description.strip()) <= _MAX_DESCRIPTION
    if not is_text or not isinstance(keywords, list) or not all(isinstance(each, str) for each in keywords):
        raise ValueError("the model's answer is no description with keywords")
    distinct = dict.fromkeys(filter(None, map(str.strip, keywords)))
    return {"description": str(description).strip(), "keywords": list(distinct)[:MAX_KEYWORDS]}
