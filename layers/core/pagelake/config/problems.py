"""Faults in what users write, each with its place in the data."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from pagelake.config.wording import describe

MOST_PROBLEMS = 100  # from one file; wording each takes time

Place = tuple[str | int, ...]


class Problem(ValueError):
    """One fault. `path` leads to it from the top of the data that the raiser was given."""

    def __init__(self, message: str, path: Place = ()) -> None:
        super().__init__(message)
        self.message = message
        self.path = tuple(path)


class Problems(Problem):
    """Several faults found in one pass."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__("; ".join(problem.message for problem in problems), problems[0].path)
        self.problems = list(problems)


def problems_of(error: ValueError, path: Place = ()) -> list[Problem]:
    """The faults that any ValueError stands for, placed under `path`."""
    if isinstance(error, Problems):
        return [Problem(each.message, path + each.path) for each in error.problems]
    if isinstance(error, Problem):
        return [Problem(error.message, path + error.path)]
    if isinstance(error, ValidationError):
        return list(_validation_problems(error, path))
    return [Problem(str(error), path)]


@contextmanager
def within(*path: str | int) -> Iterator[None]:
    """Place any ValueError raised inside under `path`."""
    try:
        yield
    except ValueError as error:
        raise joined(problems_of(error, path)) from None


class Collector:
    """Lets checking go on after a fault, so that one run reports them all."""

    def __init__(self) -> None:
        self._problems: list[Problem] = []

    @contextmanager
    def within(self, *path: str | int) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self._problems += problems_of(error, path)

    def raise_any(self) -> None:
        if self._problems:
            raise joined(self._problems)


def joined(problems: Sequence[Problem]) -> Problem:
    return problems[0] if len(problems) == 1 else Problems(problems)


def trail(data: Any, path: Iterable[str | int]) -> Iterator[tuple[str | int, Any]]:
    """Each step of `path` that exists in `data`, with the value there.

    The other steps name a union's branch, or a level that a short form leaves out.
    """
    for step in path:
        in_list = isinstance(data, list | tuple) and isinstance(step, int) and step < len(data)
        if in_list or (isinstance(data, dict) and step in data):
            data = data[step]
            yield step, data


def _validation_problems(error: ValidationError, path: Place) -> Iterator[Problem]:
    for detail in error.errors(include_url=False)[:MOST_PROBLEMS]:
        cause = detail.get("ctx", {}).get("error")
        if isinstance(cause, ValueError):
            yield from problems_of(cause, path + detail["loc"])
        elif not _follows_from_items(detail):
            yield Problem(describe(detail), path + detail["loc"])


def _follows_from_items(detail: ErrorDetails) -> bool:
    """A list counts as too short when its items are wrong, which is said already."""
    if detail["type"] != "too_short":
        return False
    return bool(len(detail["input"]) >= detail["ctx"]["min_length"])
