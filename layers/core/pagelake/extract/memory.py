"""What extraction may know beyond one page."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pagelake.extract.duplicates import Duplicates
from pagelake.extraction.outcome import Question
from pagelake.extraction.page import Page
from pagelake.ports import Ports

Answer = TypeVar("Answer")


class StoreFailure(BaseException):
    """Carries a store's error past the handlers that would blame it on the page."""

    def __init__(self, error: Exception) -> None:
        super().__init__()
        self.error = error


class LakeMemory:
    def __init__(self, ports: Ports) -> None:
        self._duplicates = Duplicates(ports)

    def answer(self, question: Question) -> Any | None:
        return None

    def original_of(self, page: Page, group: str, signature: Sequence[int], threshold: float) -> str | None:
        return _from_store(lambda: self._duplicates.original_of(page, group, signature, threshold))


def _from_store(call: Callable[[], Answer]) -> Answer:
    try:
        return call()
    except Exception as error:
        raise StoreFailure(error) from error
