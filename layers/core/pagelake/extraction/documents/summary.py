"""A document's description and keywords, without a model."""

import re
import textwrap
from collections import Counter
from typing import NamedTuple

from pagelake.extraction.documents.plain import plain_text
from pagelake.extraction.documents.stated import Stated

HEURISTIC = "heuristic"
MAX_DESCRIPTION = 300
MAX_KEYWORDS = 10
_SAMPLE = 3000
"""Characters read from the start of the text: enough for its subject, and the same cost for any page."""

_CODE_OR_CUT_LINK = re.compile(r"```.*?(?:```|\Z)|\]\(\S{0,500}\Z", re.DOTALL)
_WORD = re.compile(r"[^\W\d_]{3,30}")
_SENTENCE = re.compile(r".{80,}?(?:[.!?](?= )|[。！？])")
_COMMON_WORDS = """
about above after again against all also always and another any are around because been before being below
best between both but can come could did does doing don down during each either even every few first for
from further get gets give good got had has have having her here him his how however into isn its just know
last less let like made make makes many may might more most much must need never new next not now off often
once one only other others our out over own per read really said same see shall she should since some still
such take than that the their them then there these they thing things this those though three through too
two under until upon use used uses using very via want was way well were what when where whether which while
who whose why will with within without would yet you your aber alle als auch auf aus bei bis das dass dem
den der des die diese dieser durch ein eine einem einen einer eines für haben hat ich ihr ihre ist kann
können mehr mit nach nicht noch nur oder sein sich sie sind über und uns unter vom von vor war was wenn
werden wie wir wird zum zur aux avec ces cette dans des elle est être les leur mais nous ont par pas plus
pour que qui ses son sont sur tout une vos votre vous como con del esta este las los más para pero por sin
sobre son sus una uno che dei del della gli nel non per più sono com das dos mais não seu sua uma aan dat
deze een het met niet ook van voor zijn
"""
_COMMON = frozenset(_COMMON_WORDS.split())


class Summary(NamedTuple):
    description: str | None
    keywords: list[str]
    described_by: str
    """The method that made the other two."""


def summarise(stated: Stated, markdown: str) -> Summary:
    """The page's own description and keywords where it has them, else its first prose and commonest words."""
    description, keywords = stated.description, stated.keywords
    if not (description and keywords):
        text = plain_text(_CODE_OR_CUT_LINK.sub("", markdown[:_SAMPLE]))
        description, keywords = description or _opening(text), keywords or _commonest(text)
    return Summary(description, keywords, HEURISTIC)


def _opening(text: str) -> str | None:
    lines = [
        line.lstrip("-> ").rstrip()
        for line in text.split("\n")
        if line.strip() and not line.startswith(("#", "|"))
    ]
    line = next((line for line in lines if len(line) >= 60), max(lines, key=len, default=""))
    sentences = _SENTENCE.match(line[:MAX_DESCRIPTION])
    if sentences or len(line) <= MAX_DESCRIPTION:
        return sentences[0] if sentences else line or None
    return textwrap.wrap(line[: 2 * MAX_DESCRIPTION], MAX_DESCRIPTION - 1)[0] + "…"


def _commonest(text: str) -> list[str]:
    counts = Counter(_WORD.findall(text.lower()))
    for word in _COMMON.intersection(counts):
        del counts[word]
    return [word for word, _ in counts.most_common(MAX_KEYWORDS)]
