"""Keeps a store's failure from being recorded as the failure of the page that was being read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from pagelake.errors import MissingObjectError
from pagelake.ports import Ports


class _Outage(BaseException):
    """Passes every handler of Exception."""


class _Store:
    def __init__(self, store: object) -> None:
        self._store = store

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(*args: object, **options: object) -> Any:
            try:
                return getattr(self._store, name)(*args, **options)
            except MissingObjectError:
                raise
            except Exception as error:
                raise _Outage(error) from error

        return call


def unblamable(ports: Ports) -> Ports:
    """Ports for use within `outages_raised`, whose errors nothing catches before that."""
    state: Any = _Store(ports.state)
    objects: Any = _Store(ports.objects)
    return replace(ports, state=state, objects=objects)


@contextmanager
def outages_raised() -> Iterator[None]:
    try:
        yield
    except _Outage as outage:
        raise outage.args[0] from None
