"""Makes finished URLs to-do again: for a browser, or for another try."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from pagelake.frontier.entry import Entry, url_key
from pagelake.frontier.frontier import new_items, wake_up_for
from pagelake.frontier.jobs import reopen_job
from pagelake.frontier.tally import Tally
from pagelake.frontier.wakeups import urls_partition, wake
from pagelake.ports import Ports
from pagelake.raw.capture import Address, Capture
from pagelake.urls import host_of


def reopen_for_render(ports: Ports, pages: Sequence[tuple[Capture, Address]]) -> None:
    """Queue these pages for the browser, once per job and URL however often it is called."""
    by_job = defaultdict(list)
    for capture, address in pages:
        entry = Entry(**{**capture.entry, "url": capture.url, "depth": capture.depth})
        by_job[capture.job_id].append(
            replace(entry, lane="render", again="-render", context=capture.context, stored=list(address))
        )
    tally = Tally(ports)
    for job_id, entries in by_job.items():
        items = new_items(job_id, entries, ports.now())
        tally.count(job_id, "queued", len(ports.state.create_many(items)))
        wake(ports, {wake_up_for(job_id, item) for item in items})
    tally.flush()


def reopen_failed(ports: Ports, job_id: str, entries: Sequence[Entry]) -> None:
    """Fetch these URLs again in their job. An entry that failed in a fetch keeps its place in the crawl."""
    keys = [(urls_partition(job_id, host_of(entry.url)), url_key(entry.url)) for entry in entries]
    marks = ports.state.get_many(keys)
    known = [Entry.of(marks[key]) if key in marks and "url" in marks[key].value else None for key in keys]
    fresh = [replace(old or entry, attempts=0) for old, entry in zip(known, entries, strict=True)]
    items = new_items(job_id, fresh, ports.now())
    reopen_job(ports, job_id)
    ports.state.put_many(items)
    # A page may want its one rendering again.
    ports.state.delete_many([(partition, f"{key}-render") for partition, key in keys])
    wake(ports, {wake_up_for(job_id, item) for item in items})
    tally = Tally(ports)
    tally.count(job_id, "queued", len(items))
    tally.flush()
