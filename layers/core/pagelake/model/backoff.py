"""One pause for all workers, since they share one rate limit."""

import random
from typing import Any

from pagelake.model.errors import ModelStoppedError, NotNowError
from pagelake.ports import MAX_DELAY_SECONDS, Ports, update

FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 60
_FORGET_SECONDS = 600
_KEY = ("model", "pause")


class Backoff:
    """One attempt at a call."""

    def __init__(self, ports: Ports) -> None:
        """Raises NotNowError during a pause."""
        self._ports = ports
        self._began = ports.now()
        self._pause = ports.state.get(*_KEY)
        if self._pause and (left := self._pause.value["until"] - self._began) > 0:
            raise NotNowError(left)

    def succeeded(self) -> None:
        if self._pause:
            self._ports.state.delete_if(*_KEY, self._pause.version)

    def failed(self, reason: str, retry_after: float, most_attempts: int) -> Exception:
        """The error to raise: NotNowError, or ModelStoppedError once `most_attempts` in a row have failed."""
        now = self._ports.now()

        def longer(pause: dict[str, Any]) -> dict[str, Any]:
            is_recent = pause and now - pause["until"] < _FORGET_SECONDS
            # Calls that were under way together fail together, and count as one attempt.
            failures = pause["failures"] + (pause["at"] <= self._began) if is_recent else 1
            seconds = min(FIRST_PAUSE_SECONDS * 2 ** (failures - 1), LONGEST_PAUSE_SECONDS)
            seconds = min(retry_after or seconds * random.uniform(0.75, 1), MAX_DELAY_SECONDS)
            return {"failures": failures, "at": now, "until": max(now + seconds, pause.get("until", 0))}

        pause = update(self._ports.state, *_KEY, longer) or {}
        if pause["failures"] < most_attempts:
            return NotNowError(pause["until"] - now)
        self._ports.state.delete_many([_KEY])
        return ModelStoppedError(f"{reason}, in {most_attempts} attempts")
