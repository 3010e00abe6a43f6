"""What extraction may know beyond one page."""

from collections.abc import Sequence
from typing import Any

from pagelake.extract.duplicates import Duplicates
from pagelake.extraction.outcome import Question
from pagelake.extraction.page import Page
from pagelake.model.recall import Recall
from pagelake.ports import Ports


class LakeMemory:
    def __init__(self, ports: Ports) -> None:
        self._duplicates = Duplicates(ports)
        self.recall = Recall(ports)

    def answer(self, question: Question) -> Any | None:
        return self.recall.answer(question)

    def original_of(self, page: Page, group: str, signature: Sequence[int], threshold: float) -> str | None:
        return self._duplicates.original_of(page, group, signature, threshold)
