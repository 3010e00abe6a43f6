"""A job's spending limit. Each call first sets aside, atomically, the most that it could cost."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pagelake.config.model import Budget
from pagelake.frontier.jobs import KEEP_JOB_SECONDS
from pagelake.model.errors import ModelStoppedError, NotNowError
from pagelake.model.leases import is_held, new_hold
from pagelake.ports import Ports, update

_WAIT_SECONDS = 0.25


@dataclass
class Cost:
    calls: int = 0
    tokens: int = 0


class Purse:
    def __init__(self, ports: Ports, job_id: str, budget: Budget) -> None:
        self._ports, self._job_id, self._budget = ports, job_id, budget

    @contextmanager
    def spending(self, most_tokens: int) -> Iterator[Cost]:
        """The caller fills in what the call did cost."""
        name, cost = os.urandom(6).hex(), Cost()
        self._change(lambda account: self._set_aside(account, name, most_tokens))
        try:
            yield cost
        finally:
            self._change(lambda account: _settle(account, name, cost))

    def _set_aside(self, account: dict[str, Any], name: str, tokens: int) -> None:
        holds = account["holds"]
        # Nobody knows what a dead worker's call cost, so it counts in full.
        for lost in [each for each, hold in holds.items() if not is_held(self._ports, hold)]:
            _settle(account, lost, Cost(1, holds[lost]["tokens"]))
        for unit, needed, held in (
            ("calls", 1, len(holds)),
            ("tokens", tokens, sum(hold["tokens"] for hold in holds.values())),
        ):
            limit, spent = getattr(self._budget, unit), account[unit]
            if limit is not None and spent + needed > limit:
                more = f", and the next call may take {needed:,}" if unit == "tokens" else ""
                if not holds:
                    raise ModelStoppedError(
                        f"the job's model budget is spent: {spent:,} of {limit:,} {unit}{more};"
                        f" raise model.budget.{unit} in pagelake.yaml"
                    )
            # Calls under way may cost less than they hold, and are stored before anything stops.
            if limit is not None and spent + held + needed > limit:
                raise NotNowError(_WAIT_SECONDS)
        holds[name] = new_hold(self._ports) | {"tokens": tokens}

    def _change(self, change: Callable[[dict[str, Any]], None]) -> None:
        def changed(stored: dict[str, Any]) -> dict[str, Any]:
            account = stored or {"calls": 0, "tokens": 0, "holds": {}}
            change(account)
            return account

        update(
            self._ports.state, "model-budgets", self._job_id, changed, self._ports.now() + KEEP_JOB_SECONDS
        )


def _settle(account: dict[str, Any], name: str, cost: Cost) -> None:
    if account["holds"].pop(name, None):
        account["calls"] += cost.calls
        account["tokens"] += cost.tokens
