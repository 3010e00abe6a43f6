"""Makes finished URLs to-do again: for a browser, or for another try."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pagelake.frontier.entry import RENDER_AGAIN, Entry
from pagelake.frontier.frontier import new_items, wake_up_for
from pagelake.frontier.jobs import reopen_job
from pagelake.frontier.marks import Marks
from pagelake.frontier.policy import Policy
from pagelake.frontier.redirects import forget_redirects
from pagelake.frontier.tally import Tally
from pagelake.frontier.wakeups import urls_partition, wake
from pagelake.ports import Item, Ports
from pagelake.raw.capture import Address, Capture
from pagelake.urls import host_of, origin_of

Unretried = Literal["bad_line", "forgotten"]


def reopen_for_render(ports: Ports, pages: Sequence[tuple[Capture, Address]]) -> None:
    """Queue these pages for the browser, once per job, URL and place however often it is called."""
    by_job = defaultdict(list)
    for capture, address in pages:
        entry = Entry(**{**capture.entry, "url": capture.url, "depth": capture.depth})
        by_job[capture.job_id].append(
            replace(entry, lane="render", again=RENDER_AGAIN, context=capture.context, stored=list(address))
        )
    tally = Tally(ports)
    for job_id, entries in by_job.items():
        # Only a depth limit gives one URL captures of several depths.
        marks = Marks(ports.state, limits_depth=lambda entry: True)
        marks.create(marks.unseen(new_items(job_id, entries, ports.now())))
        tally.count(job_id, "queued", marks.queued)
        wake(ports, (wake_up_for(job_id, item) for item in marks.waiting))
    tally.flush()


def reopen_failed(ports: Ports, policy: Policy, failed: Sequence[Entry]) -> Counter[Unretried]:
    """Fetch these URLs again in their job, each from its place in the crawl. Counts those that cannot be."""
    job_id = policy.job.id
    keys = [(urls_partition(job_id, host_of(entry.url)), entry.key) for entry in failed]
    marks = ports.state.get_many(keys)
    entries, left = [], Counter[Unretried]()
    for key, entry in zip(keys, failed, strict=True):
        if key not in marks:
            # Only the mark knows whether the URL may be sent the host's credentials.
            left["forgotten"] += 1
        elif marks[key].value.get("kind") == "failed":
            left["bad_line"] += 1
        else:
            entries.append(_afresh(policy, entry, marks[key]))
    if entries:
        _requeue(ports, job_id, entries)
    return left


def _afresh(policy: Policy, failed: Entry, mark: Item) -> Entry:
    """A page that failed only after its fetch left a mark with neither URL nor context."""
    entry = replace(replace(failed, **mark.value), lane="fetch", attempts=0, peek=False, render_error=None)
    return policy.place(entry) if entry.kind == "page" else entry


def _requeue(ports: Ports, job_id: str, entries: Sequence[Entry]) -> None:
    items = new_items(job_id, entries, ports.now())
    _forgive(ports, {origin_of(entry.url) for entry in entries})
    forget_redirects(ports, job_id, {entry.url for entry in entries})
    # Before, or a worker would take the job for cancelled; after, as a sweep between would call it ended.
    reopen_job(ports, job_id)
    # A page may want its one rendering again.
    ports.state.delete_many([(item.partition, item.key + RENDER_AGAIN) for item in items])
    ports.state.put_many(items)
    wake(ports, {wake_up_for(job_id, item) for item in items})
    reopen_job(ports, job_id)
    tally = Tally(ports)
    tally.count(job_id, "queued", len(items))
    tally.flush()


def _forgive(ports: Ports, origins: set[str]) -> None:
    """Forget that these hosts were given up on. A pause that one has asked for still holds."""
    keys = {(f"host#{host_of(origin)}", key) for origin in origins for key in ("lease", f"robots#{origin}")}
    for item in ports.state.get_many(keys).values():
        if "error" in item.value:
            ports.state.delete_if(item.partition, item.key, item.version)
        elif (pace := item.value.get("pace")) and (pace["refusals"] or pace["silences"]):
            pace.update(refusals=0, silences=0)
            ports.state.replace(item, item.version)
