"""The extract stage: stored pages in, segments out. Only this stage makes rows."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace

from pagelake.catalog.snapshots import Snapshots
from pagelake.extract.batch import Batch
from pagelake.extract.memory import LakeMemory
from pagelake.extract.outages import outages_raised, unblamable
from pagelake.extract.pages import page_of
from pagelake.extract.reading import Found, read_spans, spans_of
from pagelake.extract.referrals import Referrals
from pagelake.extract.tasks import Ledger, Progress, Span, Task, page_id
from pagelake.extraction.engine import Engine
from pagelake.extraction.outcome import Extraction
from pagelake.extraction.plan import failure
from pagelake.frontier.jobs import load_job
from pagelake.frontier.work import close_work, find_work, open_work
from pagelake.ports import Ports
from pagelake.raw.foreign import foreign_job_id
from pagelake.render.escalation import Escalation
from pagelake.urls import host_of


class ExtractStage:
    def __init__(self, ports: Ports, watch: Callable[[str], None] = lambda page: None) -> None:
        """`watch` is given a page's id before it is extracted, and "" after."""
        self._ports = ports
        self._watch = watch
        self._snapshots = Snapshots(ports)
        self._memory = LakeMemory(unblamable(ports))
        self._config = self._snapshots.current().config
        self._engine = Engine(self._config)

    def handle(self, body: str, deadline: float = math.inf, fatal: Mapping[str, str] | None = None) -> None:
        """Safe to repeat. What is left at `deadline` goes back to the queue.

        `fatal` gives the reason for each page that has killed an earlier attempt.
        """
        task = Task.parse(body)
        ledger = Ledger(self._ports, task)
        progress = ledger.load()
        if fatal and not progress.done:
            progress.fatal |= fatal
            ledger.save(progress)
        if not progress.done and not self._is_cancelled(task):
            spans = spans_of(self._ports.objects, task)
            if task.live and not self._ports.objects.exists(spans[0].key):
                return
            with outages_raised():
                progress = self._extract(task, spans, progress, ledger, deadline)
            if not progress.done:
                self._hand_on(task, progress)
                return
        for job_id in sorted({*task.jobs, *progress.jobs}):
            close_work(self._ports, job_id, [task.work])

    def _extract(
        self, task: Task, spans: tuple[Span, ...], progress: Progress, ledger: Ledger, deadline: float
    ) -> Progress:
        captures = read_spans(self._ports.objects, spans, progress)
        found = next(captures, None)
        jobs, offsets = set(progress.jobs), set(task.offsets)
        while True:
            batch, escalation = self._new_batch(), Escalation(unblamable(self._ports))
            referrals = Referrals(self._ports, task)
            while found:
                if task.only.allows(found.capture) and (not offsets or found.address.offset in offsets):
                    extraction = self._extraction(escalation, found, task.may_render, progress.fatal)
                    if extraction and not referrals.takes(found.capture, found.address, extraction):
                        batch.add(found.capture, found.address, extraction)
                if task.live:
                    jobs.add(found.capture.job_id)
                found = next(captures, None)
                if batch.is_full or referrals.is_full or self._ports.now() >= deadline:
                    break
            escalation.flush()
            returns = referrals.flush()
            batch.commit(self._ports)
            # A configuration published meanwhile may have looked for pages to redo before these were there.
            if self._snapshots.current(fresh=True).config is self._config:
                progress = _advanced(progress, found)
                progress.jobs = sorted(jobs or _job_of_empty_file(task))
                progress.returns += returns
                progress.tally = dict(batch.tally + Counter(progress.tally))
                ledger.save(progress)
                if progress.done or self._ports.now() >= deadline:
                    return progress
            else:
                captures = read_spans(self._ports.objects, spans, progress)
                found = next(captures, None)

    def _new_batch(self) -> Batch:
        generation, config = self._snapshots.current(fresh=True)
        if config is not self._config:
            self._config, self._engine = config, Engine(config)
        self._memory.recall.refresh()
        return Batch(generation, lambda name: self._engine.schema(name).columns)

    def _extraction(
        self, escalation: Escalation, found: Found, live: bool, fatal: Mapping[str, str]
    ) -> Extraction | None:
        """None if the page has gone to the browser."""
        capture, address = found.capture, found.address
        if capture.outcome != "fetched":
            extraction = Extraction(capture.outcome, capture.reason, mapped=self._is_mapped(found))
        elif reason := fatal.get(page_id(address)):
            extraction = failure(reason, self._is_mapped(found))
        else:
            page = page_of(capture)
            self._watch(page_id(address))
            try:
                extraction = self._engine.extract(page, self._memory, capture.pipelines)
                if escalation.diverts(capture, address, page, extraction, live):
                    return None
            except Exception as error:  # noqa: BLE001 - the per-page boundary
                extraction = failure(
                    f"extraction failed: {type(error).__name__}: {error}", self._is_mapped(found)
                )
            finally:
                self._watch("")
        return extraction

    def _is_mapped(self, found: Found) -> bool:
        capture = found.capture
        return bool(capture.pipelines) or self._config.host(host_of(capture.final_url or capture.url)).mapped

    def _is_cancelled(self, task: Task) -> bool:
        jobs = [] if task.live else [load_job(self._ports.state, job_id) for job_id in task.jobs]
        return any(job and job.kind == "reprocess" and job.cancelled for job in jobs)

    def _hand_on(self, task: Task, progress: Progress) -> None:
        for job_id in sorted({*task.jobs, *progress.jobs}):
            # Renewed, or the sweep would start a second worker on a long file.
            if find_work(self._ports.state, job_id, task.work):
                open_work(self._ports, job_id, "extract", {task.work: task.body()})
        self._ports.queues.send("extract", [task.body()])


def _advanced(progress: Progress, following: Found | None) -> Progress:
    if following is None:
        return replace(progress, done=True, fatal={})
    offset = following.address.offset if following.address.length else 0
    return replace(progress, span=following.span, offset=offset, count=following.number)


def _job_of_empty_file(task: Task) -> set[str]:
    return {foreign_job_id(task.spans[0].key)} if task.live else set()
