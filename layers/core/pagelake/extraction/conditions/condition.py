"""What every kind of condition implements.

A kind is a module with a `Params` model and `build(params, setting) -> Condition`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import ClassVar, Protocol, Self

from pydantic import model_validator

from pagelake.config.formats import Section, Use
from pagelake.extraction.extractor import Memory
from pagelake.extraction.page import Page


class Needs(IntEnum):
    """Neighbouring conditions run in this order, so a page refused for its URL is never parsed."""

    METADATA = 0
    TREE = 1
    OTHER_PAGES = 2


@dataclass(frozen=True, slots=True)
class Setting:
    """Where a condition stands."""

    host_labels: Sequence[str]
    guards: Sequence[Use]
    """Every condition that a page must pass to get beyond this one's step."""


class Tests(Section):
    """The params of a condition that would pass every page if none of its tests were given."""

    options: ClassVar[tuple[str, ...]] = ("target", "selector")

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        tests = [name for name in type(self).model_fields if name not in self.options]
        if all(getattr(self, name) in (None, ()) for name in tests):
            raise ValueError(f"tests nothing; give one or more of {', '.join(tests)}")
        return self


class Condition(Protocol):
    @property
    def needs(self) -> Needs: ...

    def objection(self, page: Page, memory: Memory) -> str | None:
        """Why the page does not pass, or None if it does."""
