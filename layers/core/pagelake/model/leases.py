"""Lets one worker at a time ask a question."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pagelake.model.errors import NotNowError
from pagelake.ports import Item, Ports

CALL_SECONDS = 200
"""The longest that Claude may take to answer."""
LEASE_SECONDS = 3 * CALL_SECONDS
_LEASES = "model-leases"
_WAIT_SECONDS = 0.25


def new_hold(ports: Ports) -> dict[str, Any]:
    return {"owner": ports.owner, "until": ports.now() + LEASE_SECONDS}


def is_held(ports: Ports, hold: Mapping[str, Any]) -> bool:
    return bool(hold["until"] > ports.now()) and ports.is_alive(hold["owner"])


@contextmanager
def leased(ports: Ports, name: str) -> Iterator[None]:
    """Raises NotNowError if another has it."""
    held = ports.state.get(_LEASES, name)
    lease = Item(_LEASES, name, new_hold(ports), expires=ports.now() + 2 * LEASE_SECONDS)
    if (held and is_held(ports, held.value)) or not ports.state.replace(
        lease, held.version if held else None
    ):
        raise NotNowError(_WAIT_SECONDS)
    try:
        yield
    finally:
        ports.state.delete_if(_LEASES, name, lease.version)
