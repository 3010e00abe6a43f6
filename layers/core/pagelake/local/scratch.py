"""Model steps for commands that have no lake: questions are answered on the spot, in a temporary one."""

import shutil
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pagelake.config.model import ModelSettings
from pagelake.extraction.asking.learned import Lesson
from pagelake.extraction.outcome import Question
from pagelake.local.laptop import local_ports
from pagelake.model.answering import Answerer
from pagelake.model.errands import Asked
from pagelake.model.recall import Recall
from pagelake.model.shelves import StoredShelf
from pagelake.model.usage import usage_lines

_JOB = "command"


class Scratch:
    def __init__(self, settings: ModelSettings, folder: Path | None = None) -> None:
        """Processes that share `folder` share answers, learned maps and the budget."""
        if folder is None:
            folder = Path(tempfile.mkdtemp(prefix="pagelake-"))
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self._ports = local_ports(folder)
        self._answerer = Answerer(self._ports, settings, _JOB)
        self.recall = Recall(self._ports)

    def ask(self, question: Question, host: str = "") -> Any:
        return self._answerer.answer(Asked(question, host))

    def settle(self, questions: Sequence[Question], host: str) -> None:
        plain = [Asked(each, host) for each in questions if not isinstance(each, Lesson)]
        self._answerer.answer_all(plain)
        for lesson in (each for each in questions if isinstance(each, Lesson)):
            stored = StoredShelf.load(self._ports, Question(lesson.kind, lesson.body))
            lesson.learner.study([lesson.miss], stored.shelf, lambda question: self.ask(question, host))
            stored.save(self._ports)
        self.recall.refresh()

    def usage(self) -> list[str]:
        return usage_lines(self._ports.state, _JOB)
