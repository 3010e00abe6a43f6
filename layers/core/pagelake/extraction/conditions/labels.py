"""What `host_labels` and `url_labels` share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pagelake.config.settings import Texts
from pagelake.extraction.conditions.condition import Needs, Tests
from pagelake.extraction.extractor import Memory
from pagelake.extraction.page import Page


class LabelTests(Tests):
    allow: Texts = ()
    """One of these labels must be there."""
    require: Texts = ()
    """All of these labels must be there."""
    deny: Texts = ()
    """None of these labels may be there."""


@dataclass(frozen=True, slots=True)
class LabelCondition:
    tests: LabelTests
    labels_of: Callable[[Page], Sequence[str]]
    needs: Needs = Needs.METADATA

    def objection(self, page: Page, memory: Memory) -> str | None:
        labels = self.labels_of(page)
        if denied := [label for label in self.tests.deny if label in labels]:
            return f'has the denied label "{denied[0]}"'
        if lacking := [label for label in self.tests.require if label not in labels]:
            return f'lacks the label "{lacking[0]}"'
        if self.tests.allow and not any(label in labels for label in self.tests.allow):
            return f"has none of the labels {', '.join(self.tests.allow)}"
        return None
