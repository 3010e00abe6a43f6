"""Extraction with no lake, whose model steps are answered in this process."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pagelake.extraction.plan import NoMemory
from pagelake.urls import host_of

if TYPE_CHECKING:
    from pagelake.config.config import Config
    from pagelake.extraction.outcome import Extraction, Question
    from pagelake.extraction.page import Page
    from pagelake.extraction.plan import Plan
    from pagelake.local.scratch import Scratch

_MAX_ROUNDS = 50


class OnTheSpot(NoMemory):
    """It costs nothing until a step asks."""

    def __init__(self, config: Config, folder: Path | None = None) -> None:
        self._config, self.folder = config, folder

    @cached_property
    def scratch(self) -> Scratch:
        from pagelake.local.scratch import Scratch

        return Scratch(self._config.settings.model, self.folder)

    def answer(self, question: Question) -> Any | None:
        return self.scratch.recall.answer(question)

    def run(
        self, plan: Plan, page: Page, while_asking: Callable[[], AbstractContextManager[object]] = nullcontext
    ) -> Extraction:
        """Raises ModelStoppedError if the model cannot be asked."""
        for _ in range(_MAX_ROUNDS):
            extraction = plan.run(page, self)
            if not extraction.questions:
                break
            with while_asking():
                self.scratch.settle(extraction.questions, host_of(page.url))
        return extraction
