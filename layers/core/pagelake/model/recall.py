"""What models have said so far, as extraction reads it."""

from typing import Any

from pagelake.extraction.asking.questions import SHELF, key_of
from pagelake.extraction.outcome import Question
from pagelake.model.answers import read_answer
from pagelake.ports import Ports


class Recall:
    def __init__(self, ports: Ports) -> None:
        self._ports = ports
        self._shelves: dict[str, Any] = {}

    def answer(self, question: Question) -> Any | None:
        if question.kind != SHELF:
            return read_answer(self._ports.objects, question)
        if (key := key_of(question)) not in self._shelves:
            from pagelake.model.shelves import StoredShelf

            self._shelves[key] = StoredShelf.load(self._ports, question).shelf
        return self._shelves[key]

    def refresh(self) -> None:
        """Shelves grow. An old copy is safe, since a miss is looked at again before it costs anything."""
        self._shelves.clear()
