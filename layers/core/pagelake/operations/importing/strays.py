"""Files that someone has put under raw/ by hand. A bucket announces them; a folder cannot."""

import json

from pagelake.extract.tasks import Ledger, Task, is_own_bundle
from pagelake.frontier.jobs import Job, new_job
from pagelake.frontier.work import send_work
from pagelake.operations.rows import stream_rows
from pagelake.ports import Deployment, Ports
from pagelake.raw.capture import RAW_PREFIX
from pagelake.raw.foreign import foreign_job_id


def find_strays(deployment: Deployment) -> list[str]:
    """The keys of those that have not been extracted."""
    ports = deployment.ports
    foreign = (stored.key for stored in ports.objects.list(RAW_PREFIX) if not is_own_bundle(stored.key))
    # A file manager's own files, such as .DS_Store, were not put there by anyone.
    unread = [key for key in foreign if "/." not in key and not Ledger(ports, _task(key)).load().done]
    if not unread:
        return []
    known = {row["raw_key"] for row in stream_rows(deployment, "SELECT DISTINCT raw_key FROM pages")}
    return [key for key in unread if key not in known]


def adopt(ports: Ports, key: str) -> Job:
    job = new_job(ports, "import", key, job_id=foreign_job_id(key))
    task = _task(key)._replace(jobs=(job.id,))
    send_work(ports, job.id, "extract", {task.work: task.body()})
    return job


def _task(key: str) -> Task:
    return Task.parse(json.dumps({"bundle": key}))
