"""Starts the recurring jobs of pagelake.yaml."""

import hashlib
import json
import time

from pagelake.config.formats import JobSettings
from pagelake.config.schedules import last_tick
from pagelake.ports import Item, Ports, scan_all

_PARTITION = "schedules"
_LOOK_SECONDS = 60  # how often `start_due_jobs` is meant to be called


def start_due_jobs(ports: Ports, jobs: dict[str, JobSettings]) -> list[str]:
    """Send one message for each job with a tick that has not been sent, and return their names.

    The tick names the job, so a message sent twice starts it once. After an outage only the last missed
    tick runs, and a new or changed schedule starts with its next.
    """
    now = ports.now()
    sent = {item.key: item.value for item in scan_all(ports.state, _PARTITION)}
    started = []
    for name, job in jobs.items():
        tick, last = last_tick(job.schedule, now), sent.pop(name, {})
        known = last.get("schedule") == job.schedule
        if known and tick <= last["tick"]:
            continue
        if known or tick > now - _LOOK_SECONDS:
            ports.queues.send("urls", [_message(name, job, tick)])
            started.append(name)
        ports.state.put_many([Item(_PARTITION, name, {"schedule": job.schedule, "tick": tick})])
    ports.state.delete_many([(_PARTITION, name) for name in sent])
    return started


def _message(name: str, job: JobSettings, tick: int) -> str:
    job_id = (
        f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime(tick))}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    )
    options = job.model_dump(mode="json", exclude={"schedule"}, exclude_defaults=True)
    return json.dumps({"id": job_id, "job": name, **options})
