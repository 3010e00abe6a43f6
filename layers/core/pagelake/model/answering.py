"""Gets each question answered once: under a lease, within the budget, and stored before anything else."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pagelake.config.model import ModelSettings
from pagelake.extraction.asking.questions import CLAUDE, Reply, key_of
from pagelake.model.answers import read_answer, write_answer
from pagelake.model.backoff import Backoff
from pagelake.model.budget import Purse
from pagelake.model.errands import Asked
from pagelake.model.errors import ModelStoppedError, NotNowError
from pagelake.model.leases import leased
from pagelake.model.usage import count_call
from pagelake.ports import Ports

if TYPE_CHECKING:
    from pagelake.model.claude import Claude


class Answerer:
    def __init__(
        self, ports: Ports, settings: ModelSettings, job_id: str, deadline: float = math.inf
    ) -> None:
        self._ports, self._settings, self._job_id, self._deadline = ports, settings, job_id, deadline
        self._purse = Purse(ports, job_id, settings.budget)

    def answer_all(self, asked: Sequence[Asked]) -> None:
        """Raises NotNowError if the deadline comes first, and ModelStoppedError if someone must act."""
        _each_in_parallel(self.answer, asked, self._settings.concurrency)

    def answer(self, asked: Asked) -> Any:
        while True:
            try:
                return self._attempt(asked)
            except NotNowError as later:
                if self._ports.now() + later.seconds >= self._deadline:
                    raise
                time.sleep(later.seconds)

    def _attempt(self, asked: Asked) -> Any:
        objects, question = self._ports.objects, asked.question
        if (answer := read_answer(objects, question)) is not None:
            return answer
        if self._ports.now() >= self._deadline:
            raise NotNowError(0)
        with leased(self._ports, key_of(question)):
            if (answer := read_answer(objects, question)) is not None:
                return answer
            if question.kind == CLAUDE:
                return self._ask_claude(asked)._asdict()
            write_answer(objects, question, answer := _clusters(question.body))
            return answer

    def _ask_claude(self, asked: Asked) -> Reply:
        from pagelake.model.claude import RejectedError

        def keep(reply: Reply) -> None:
            write_answer(self._ports.objects, asked.question, reply._asdict())

        request = self._claude.request_for(asked.question.body)
        try:
            return self._call(request, asked, keep)
        except RejectedError as error:
            reply = Reply("", str(error), request["model"])
        # The same request without the page tells whose fault it is. Only the page's may be stored.
        try:
            self._call(request | {"messages": [{"role": "user", "content": "<page></page>"}]}, asked)
        except RejectedError as error:
            raise ModelStoppedError(f"{error}, whatever the page") from None
        keep(reply)
        return reply

    def _call(
        self, request: Mapping[str, Any], asked: Asked, keep: Callable[[Reply], None] = lambda reply: None
    ) -> Reply:
        from pagelake.model.claude import TransientError, most_tokens

        backoff = Backoff(self._ports)
        with self._purse.spending(most_tokens(request)) as cost:
            try:
                reply = self._claude.call(request)
            except TransientError as error:
                if error.may_be_billed:
                    cost.calls, cost.tokens = 1, most_tokens(request)
                raise backoff.failed(str(error), error.retry_after, error.most_attempts) from None
            cost.calls, cost.tokens = 1, reply.input_tokens + reply.output_tokens
            count_call(self._ports, self._job_id, asked.host, asked.question.body["purpose"], reply)
            keep(reply)
        backoff.succeeded()
        return reply

    @cached_property
    def _claude(self) -> Claude:
        from pagelake.model.claude import Claude

        return Claude(self._settings, self._ports.read_secret)


def _clusters(question: Mapping[str, Any]) -> Any:
    try:
        from pagelake.model.clusters import ranked_clusters
    except ImportError as error:
        raise ModelStoppedError(
            f"cosine needs the embeddings extra ({error}); install pagelake[embeddings]"
        ) from None
    return ranked_clusters(question)


def _each_in_parallel(work: Callable[[Asked], object], asked: Sequence[Asked], at_once: int) -> None:
    """Starts no more after an error. Unlike a pool's threads, these do not make Ctrl-C wait for a call."""
    waiting = deque(asked)
    errors: list[BaseException] = []

    def serve() -> None:
        while not errors:
            each = None
            with suppress(IndexError):
                each = waiting.popleft()
            if each is None:
                return
            try:
                work(each)
            except BaseException as error:  # noqa: BLE001 - raised again in the caller's thread
                errors.append(error)

    threads = [threading.Thread(target=serve, daemon=True) for _ in range(min(at_once, len(asked)))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if errors:
        raise min(errors, key=lambda error: isinstance(error, NotNowError))
