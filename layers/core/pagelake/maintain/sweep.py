"""Restores lost work: sends again the messages of whatever has stayed open too long."""

import json
import math
from collections import defaultdict
from collections.abc import Callable
from itertools import batched, chain, islice, takewhile

from pagelake.frontier.jobs import Job, has_ended, mark_ended, open_jobs
from pagelake.frontier.work import bundle_of, list_work
from pagelake.ports import Item, Ports, QueueName

PATIENCE_SECONDS = 1000
"""Longer than any function runs, so that whoever opened the work is no longer at it."""
_LONGEST_PATIENCE = 6 * 3600
_PLACE = ("sweep", "place")


def sweep(
    ports: Ports, deadline: float = math.inf, on_ended: Callable[[Job], None] = lambda job: None
) -> int:
    """Returns the number of messages sent. `on_ended` hears of each job that has ended, at least once."""
    # After a sweep that ran out of time the next goes on, or one large job would hide all later ones.
    place = ports.state.get(*_PLACE)
    last, sent = place.value["job"] if place else "", 0
    earlier = takewhile(lambda job: job.id <= last, open_jobs(ports.state)) if last else ()
    for job in chain(open_jobs(ports.state, last), earlier):
        # A job's work is opened just after the job is stored.
        if ports.now() - job.created_at > 60 and has_ended(ports, job.id):
            on_ended(job)
            mark_ended(ports, job.id)
        else:
            sent += restore_work(ports, job.id, lambda work: is_overdue(ports, work), deadline=deadline)
        if ports.now() > deadline:
            ports.state.put_many([Item(*_PLACE, {"job": job.id})])
            break
    return sent


def is_overdue(ports: Ports, work: Item) -> bool:
    """Work that is merely far back in a long queue is sent again less and less often."""
    patience = min(PATIENCE_SECONDS * 2 ** work.value.get("sweeps", 0), _LONGEST_PATIENCE)
    return bool(ports.now() - work.value["since"] > patience) or not ports.is_alive(work.value["owner"])


def restore_work(
    ports: Ports,
    job_id: str,
    is_lost: Callable[[Item], bool],
    limit: int | None = None,
    deadline: float = math.inf,
) -> int:
    """`is_lost` may say yes to a bundle only if its writer can no longer be storing it."""
    in_time = takewhile(lambda _: ports.now() <= deadline, list_work(ports.state, job_id))
    waiting = (work for work in in_time if work.value["body"] and is_lost(work))
    lost, sent = islice(waiting, limit), 0
    for batch in batched(lost, 500, strict=False):
        messages: dict[QueueName, list[str]] = defaultdict(list)
        for work in batch:
            if (key := bundle_of(work.key)) and not ports.objects.exists(key):
                # Its writer died first, so its pages are still to-do.
                ports.state.delete_if(work.partition, work.key, work.version)
                continue
            body = json.dumps({"bundle": key, "jobs": [job_id]}) if key else work.value["body"]
            messages[work.value["queue"]].append(body)
            if ports.remote:
                work.value |= {"since": ports.now(), "sweeps": work.value.get("sweeps", 0) + 1}
                ports.state.replace(work, work.version)
        for queue, bodies in messages.items():
            ports.queues.send(queue, bodies)
            sent += len(bodies)
    return sent
