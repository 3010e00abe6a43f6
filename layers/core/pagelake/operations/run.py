"""Starts a job, or finds the interrupted one that the same request started."""

import hashlib
import json
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from pagelake.catalog.snapshots import Snapshots
from pagelake.config.formats import Manifest, Pipeline
from pagelake.config.references import check_secrets
from pagelake.config.strict import validated
from pagelake.errors import UsageError
from pagelake.frontier.jobs import Job, JobOptions, has_ended, load_job, new_job, new_job_id, reopen_job
from pagelake.intake.lists import listed, read_list
from pagelake.intake.messages import check_sizes
from pagelake.intake.stage import add_urls, queue_lists
from pagelake.operations.importing.strays import adopt_strays
from pagelake.ports import Deployment, Item, Ports
from pagelake.urls import host_of

RESUME_SECONDS = 12 * 3600
RUNS = "runs"
_HEARTBEAT_SECONDS = 60


@dataclass
class Run:
    """A job with the request behind it. Until `finish` returns, the same request resumes it."""

    deployment: Deployment
    job: Job
    request: str
    resumed: bool = False
    imports: Sequence[Job] = ()
    """Of the files found under raw/, which are extracted along with it."""
    _noted_at: float = 0

    def work(self, on_tick: Callable[[], None] = lambda: None) -> None:
        def tick() -> None:
            if self.deployment.ports.now() - self._noted_at > _HEARTBEAT_SECONDS:
                self.note(queued=True)
            on_tick()

        for job in (self.job, *self.imports):
            self.deployment.work(job.id, tick)

    def finish(self) -> None:
        state = self.deployment.ports.state
        if (note := state.get(RUNS, self.request)) and note.value["job"] == self.job.id:
            state.delete_if(RUNS, self.request, note.version)

    def note(self, queued: bool) -> None:
        ports = self.deployment.ports
        self._noted_at = ports.now()
        value = {"job": self.job.id, "owner": ports.owner, "at": self._noted_at, "queued": queued}
        ports.state.put_many([Item(RUNS, self.request, value)])


def start_job(
    deployment: Deployment,
    urls: Sequence[str] = (),
    url_file: Path | BinaryIO | None = None,
    options: JobOptions | None = None,
    name: str | None = None,
) -> Job:
    """Queue a new job; `Deployment.work` runs it."""
    run = start_run(deployment, urls, url_file, options, name, resume_within=0)
    run.finish()
    return run.job


def start_run(
    deployment: Deployment,
    urls: Sequence[str] = (),
    url_file: Path | BinaryIO | None = None,
    options: JobOptions | None = None,
    name: str | None = None,
    resume_within: float = RESUME_SECONDS,
) -> Run:
    """`urls` may hold s3:// addresses of lists."""
    ports, options = deployment.ports, options or JobOptions()
    try:
        check_sizes(options)
    except ValueError as error:
        raise UsageError(str(error)) from None
    if not urls and not url_file:
        raise UsageError("no URLs: name some, or a list of them with --urls FILE")
    lists = [url for url in urls if url.startswith("s3://")]
    if lists and not ports.remote:
        raise UsageError(f"{lists[0]} can be read only by a stack: use --stack, or download the file")
    deployment.publish_config()
    lists += [_store_list(ports, url_file)] if url_file else []
    if not ports.remote:  # A stack's secrets are its functions' to read.
        check_job_secrets(ports, options, _hosts(ports, urls, lists))
    request = hashlib.sha256(
        json.dumps([list(urls), lists, name, options.model_dump_json()]).encode()
    ).hexdigest()
    job, queued = _interrupted(ports, request, resume_within)
    # Before the job is made, so that it stays the latest.
    imports = [] if ports.remote else adopt_strays(deployment)
    run = Run(
        deployment, job or Job(new_job_id(ports.now()), "fetch", ports.now()), request, bool(job), imports
    )
    run.note(queued)
    if not queued:
        run.job = new_job(ports, "fetch", name, options, run.job.id)
        queue_lists(ports, run.job.id, lists)
        add_urls(ports, run.job, (listed(url) for url in urls if url not in lists))
        if run.resumed:
            # With nothing queued yet, the sweep may have taken it for finished.
            reopen_job(ports, run.job.id)
        run.note(queued=True)
    return run


def check_job_secrets(ports: Ports, options: JobOptions, hosts: Iterable[str]) -> None:
    own: Sequence[Pipeline] = ()
    with suppress(ValueError):  # Each page's row will say what is wrong with them.
        own = validated(Manifest, {"pipelines": options.pipelines}).pipelines if options.pipelines else ()
    check_secrets(Snapshots(ports).current().config, ports.read_secret, hosts, own)


def _hosts(ports: Ports, urls: Sequence[str], lists: Sequence[str]) -> Iterator[str]:
    yield from (host_of(each.url) for each in map(listed, urls) if not each.problem)
    for key in lists:
        # A list that is damaged further on gets its row from intake.
        with ports.objects.open(key) as stream, suppress(UsageError, EOFError, OSError, zlib.error):
            yield from (host_of(each.url) for each in read_list(stream) if not each.problem)


def _interrupted(ports: Ports, request: str, within: float) -> tuple[Job | None, bool]:
    """The job to resume, and whether all its URLs were queued."""
    note = ports.state.get(RUNS, request)
    if note is None or ports.now() - note.value["at"] >= within:
        return None, False
    owner = note.value["owner"]
    # On a laptop a live owner is still running the job. On a stack the command only watches it.
    if not ports.remote and owner != ports.owner and ports.is_alive(owner):
        return None, False
    job = load_job(ports.state, note.value["job"])
    # A stack goes on without the command: if it has finished meanwhile, a new job is what is wanted.
    if job is None or job.cancelled or (ports.remote and has_ended(ports, job.id) and note.value["queued"]):
        return None, False
    return job, note.value["queued"]


def _store_list(ports: Ports, source: Path | BinaryIO) -> str:
    """The lake keeps a copy, named by its content, so that the job outlives the user's file."""
    name = str(source) if isinstance(source, Path) else "standard input"
    with tempfile.NamedTemporaryFile() as copy:
        try:
            with source.open("rb") if isinstance(source, Path) else source as original:
                shutil.copyfileobj(original, copy)
            copy.flush()
            with Path(copy.name).open("rb") as stream:
                if next(read_list(stream), None) is None:
                    raise UsageError("it holds no URLs")
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise UsageError(f"cannot read {name}: {error.strerror}") from None
        except (UsageError, EOFError) as error:
            raise UsageError(f"{name}: {error}") from None
        with Path(copy.name).open("rb") as stream:
            key = f"lists/{hashlib.file_digest(stream, 'sha256').hexdigest()[:32]}"
        ports.objects.put_file(key, Path(copy.name))
    return key
