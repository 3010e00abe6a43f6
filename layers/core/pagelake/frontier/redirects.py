"""The redirects that a job has queued.

An entry knows those that led to it. But a URL that the job has already is not queued again, so a ring of
listed or linked URLs shows only here.
"""

from collections.abc import Iterable

from pagelake.frontier.entry import url_key
from pagelake.frontier.frontier import KEEP_MARKS_SECONDS
from pagelake.ports import Item, Key, Ports

MAX_REDIRECTS = 10
LOOP = "redirect loop"
TOO_MANY = f"too many redirects: more than {MAX_REDIRECTS}"


def note_redirect(ports: Ports, job_id: str, source: str, target: str) -> str | None:
    """Returns why it can lead to no page, if the job's other redirects show that.

    Each writes before it reads, so the last of a ring sees all the others.
    """
    start, step = url_key(source), url_key(target)
    expires = ports.now() + KEEP_MARKS_SECONDS
    ports.state.put_many([Item(*_key(job_id, start), {"to": step}, expires=expires)])
    passed = {start}
    while step not in passed:
        if not (onward := ports.state.get(*_key(job_id, step))):
            return None
        passed.add(step)
        if len(passed) > MAX_REDIRECTS:
            return TOO_MANY
        step = onward.value["to"]
    return LOOP


def forget_redirects(ports: Ports, job_id: str, sources: Iterable[str]) -> None:
    """For URLs that will be asked for again, and may no longer redirect."""
    ports.state.delete_many([_key(job_id, url_key(source)) for source in sources])


def _key(job_id: str, source: str) -> Key:
    return f"redirect#{job_id}#{source}", "target"
