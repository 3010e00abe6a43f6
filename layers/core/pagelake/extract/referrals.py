"""Sends the pages that need a model to the model stage. Nothing is committed for them until they return."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from pagelake.extract.tasks import Span, Task
from pagelake.extraction.asking.questions import SHELF, key_of
from pagelake.extraction.outcome import Extraction, Question
from pagelake.frontier.jobs import add_note, load_job
from pagelake.frontier.work import list_work, open_work
from pagelake.model.errands import (
    ERRAND_WORK,
    RETURN_WORK,
    Asked,
    Errand,
    new_errand_id,
    return_work,
    send_errand,
)
from pagelake.ports import Ports
from pagelake.raw.capture import Address, Capture
from pagelake.urls import host_of

MAX_ROUNDS = 200
"""A page returns once for each model step, and for each call about a map that it is waiting for."""
MAX_QUESTIONS = 50
MAX_PAGES = 2000
MAX_WEIGHT = 32 * 2**20
"""Bytes of pages. One that has missed a learned map is held with its tree."""
_SAMPLES_WAIT_SECONDS = 0.5


@dataclass(slots=True)
class _Waiting:
    job_id: str
    host: str
    address: Address
    questions: list[Question]
    for_samples: bool = False


class Referrals:
    """One batch's worth."""

    def __init__(self, ports: Ports, task: Task) -> None:
        self._ports, self._task = ports, task
        self._waiting: list[_Waiting] = []
        self._cancelled: dict[str, bool] = {}
        self._methods: set[tuple[str, str]] = set()
        self._weight = 0

    @property
    def is_full(self) -> bool:
        return self._weight >= MAX_WEIGHT

    def takes(self, capture: Capture, address: Address, extraction: Extraction) -> bool:
        """True if the page will come back. One that cannot be asked about gets the reason."""
        job_id = capture.job_id if self._task.live or not self._task.jobs else self._task.jobs[0]
        if not extraction.questions:
            self._methods.update((job_id, method) for method in _describers(extraction))
            return False
        if job_id not in self._cancelled:
            job = load_job(self._ports.state, job_id)
            self._cancelled[job_id] = bool(job and job.cancelled)
        if self._cancelled[job_id]:
            extraction.reason = "it needs a model's answer, and its job was cancelled"
        elif self._task.round >= MAX_ROUNDS:
            extraction.reason = f"it still needs a model's answer, after {MAX_ROUNDS} of them"
        else:
            self._waiting.append(_Waiting(job_id, host_of(capture.url), address, extraction.questions))
            self._weight += len(capture.body)
            return True
        extraction.rows, extraction.rejects = [], []
        return False

    def flush(self) -> list[str]:
        """Returns the names of the work that will bring the pages back."""
        self._advance_studies()
        groups: dict[tuple[str, str, bool, bool], list[_Waiting]] = defaultdict(list)
        for page in self._waiting:
            groups[page.job_id, page.address.key, bool(page.questions), page.for_samples].append(page)
        for job_id, method in sorted(self._methods):
            add_note(self._ports, job_id, f"descriptions and keywords by {method}")
        return [self._send(*errand) for group in groups.values() for errand in _packed(group)]

    def _advance_studies(self) -> None:
        """Puts in place of each miss the question that its shelf's study has come to."""
        shelves = defaultdict(list)
        for page in self._waiting:
            for question in (each for each in page.questions if each.kind == SHELF):
                shelves[key_of(question)].append((page, question))
            page.questions = [each for each in page.questions if each.kind != SHELF]
        for missed in shelves.values():
            from pagelake.extract.studies import advance
            from pagelake.extraction.asking.learned import Lesson

            lessons = [(page.address, lesson) for page, lesson in missed if isinstance(lesson, Lesson)]
            step = advance(self._ports, lessons, partial(self._more_may_come, missed[0][0].job_id))
            for page, _ in missed:
                page.questions += step.questions
                page.for_samples |= step.more_samples

    def _more_may_come(self, job_id: str) -> bool:
        names = (work.key for work in list_work(self._ports.state, job_id))
        return any(
            name != self._task.work and not name.startswith((ERRAND_WORK, RETURN_WORK)) for name in names
        )

    def _send(self, pages: Sequence[_Waiting], asked: list[Asked]) -> str:
        first, errand_id = pages[0], new_errand_id()
        offsets = tuple(page.address.offset for page in pages)
        # Waiting for samples is bounded in time, and is no round.
        is_round = bool(asked) or not first.for_samples
        task = Task(
            (Span.covering(first.address.key, min(offsets), max(offsets)),),
            return_work(errand_id),
            (first.job_id,),
            offsets=offsets,
            round=self._task.round + is_round,
            may_render=self._task.may_render,
        )
        if asked:
            send_errand(self._ports, Errand(errand_id, first.job_id, asked, task.body()))
        else:
            open_work(self._ports, first.job_id, "extract", {task.work: task.body()})
            self._ports.queues.send("extract", [task.body()], 0 if is_round else _SAMPLES_WAIT_SECONDS)
        return task.work


def _packed(waiting: Sequence[_Waiting]) -> Iterator[tuple[list[_Waiting], list[Asked]]]:
    pages: list[_Waiting] = []
    asked: dict[str, Asked] = {}
    keys: dict[int, str] = {}  # A study's one question is shared by all its pages, and is long.
    for page in waiting:
        pages.append(page)
        for question in page.questions:
            key = keys[id(question)] = keys.get(id(question)) or key_of(question)
            asked.setdefault(key, Asked(question, page.host))
        if len(asked) >= MAX_QUESTIONS or len(pages) >= MAX_PAGES:
            yield pages, list(asked.values())
            pages, asked = [], {}
    if pages:
        yield pages, list(asked.values())


def _describers(extraction: Extraction) -> Iterator[str]:
    """Where Claude was asked to describe a document, the method that did."""
    for row in extraction.rows:
        if row.schema == "documents" and (method := row.record["described_by"]) != "heuristic":
            yield method
