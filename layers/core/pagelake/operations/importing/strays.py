"""Files that someone has put under raw/ by hand. A bucket announces them; a folder cannot."""

import json

from pagelake.extract.tasks import Task, is_own_bundle
from pagelake.frontier.jobs import Job, has_ended, new_job, reopen_job
from pagelake.frontier.work import send_work
from pagelake.operations.rows import stream_rows
from pagelake.ports import Deployment, Item, Ports, StoredObject, scan_all
from pagelake.raw.capture import RAW_PREFIX
from pagelake.raw.foreign import foreign_job_id

_TAKEN = "strays"


def find_strays(deployment: Deployment) -> list[StoredObject]:
    """Those that have not been extracted as they now are. One may have been read when half copied."""
    ports = deployment.ports
    # A file manager's own files, such as .DS_Store, were not put there by anyone.
    files = [f for f in ports.objects.list(RAW_PREFIX) if not is_own_bundle(f.key) and "/." not in f.key]
    taken = {item.key: item.value for item in scan_all(ports.state, _TAKEN)} if files else {}
    if any(file.key not in taken for file in files):
        # A reprocess or a stack's event has read these, or the lake was copied without its state.
        known = {row["raw_key"] for row in stream_rows(deployment, "SELECT DISTINCT raw_key FROM pages")}
        notes = [_note(file) for file in files if file.key in known and file.key not in taken]
        ports.state.put_many(notes)
        taken |= {note.key: note.value for note in notes}
    return [
        file
        for file in files
        if taken.get(file.key) != _note(file).value or not has_ended(ports, foreign_job_id(file.key))
    ]


def adopt_strays(deployment: Deployment) -> list[Job]:
    """Queue them, as jobs for `Deployment.work`."""
    jobs = (_adopt(deployment.ports, file) for file in find_strays(deployment))
    return list({job.id: job for job in jobs}.values())


def _adopt(ports: Ports, file: StoredObject) -> Job:
    job = new_job(ports, "import", file.key, job_id=foreign_job_id(file.key))
    task = Task.parse(json.dumps({"bundle": file.key, "jobs": [job.id]}))
    send_work(ports, job.id, "extract", {task.work: task.body()})
    reopen_job(ports, job.id)
    ports.state.put_many([_note(file)])
    return job


def _note(file: StoredObject) -> Item:
    return Item(_TAKEN, file.key, {"size": file.size, "modified": file.modified})
