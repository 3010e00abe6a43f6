"""Runs intake and fetch in process, without extraction, on either side's ports."""

import asyncio
import json
import math
import os
import time

from pagelake.catalog.publish import publish
from pagelake.fetch.worker import FetchWorker
from pagelake.frontier.work import bundle_of, list_work
from pagelake.intake.stage import take_in
from pagelake.local.laptop import local_ports
from pagelake.raw.reader import read_bundle


def stored_captures(ports, job_id=None):
    captures = []
    for stored in ports.objects.list("raw/"):
        with ports.objects.open(stored.key) as stream:
            captures += [capture for _, capture in read_bundle(stream, stored.key)]
    return sorted((c for c in captures if job_id in (None, c.job_id)), key=lambda capture: capture.fetched_at)


def is_fetching(ports, job_id):
    return any(not bundle_of(work.key) for work in list_work(ports.state, job_id))


async def pump(ports, job_id, take, **options):
    """Serve wake-ups until the job has nothing left to fetch."""
    worker, turns = FetchWorker(ports, **options), []
    while is_fetching(ports, job_id) or not all(turn.done() for turn in turns):
        for body in take("urls"):
            take_in(ports, "continued", body, math.inf)
        turns += [asyncio.create_task(worker.take_turn(body, time.time() + 300)) for body in take("fetch")]
        for turn in [turn for turn in turns if turn.done()]:
            turn.result()
            turns.remove(turn)
        await asyncio.sleep(0.005)


class Fetching:
    def __init__(self, folder, files=None):
        self.ports = local_ports(folder)
        self.configure(files or {})

    def configure(self, files):
        publish(self.ports, {name: text.encode() for name, text in files.items()})

    def run(self, urls, origin="", worker=None, **options):
        """The job's captures, by URL without the origin."""
        self.job_id = os.urandom(4).hex()
        take_in(
            self.ports,
            self.job_id,
            json.dumps({"urls": urls, "rate": 0, "render": "never", **options}),
            math.inf,
        )
        asyncio.run(
            pump(
                self.ports,
                self.job_id,
                self.ports.queues.take,
                **({"allow_private": True} if worker is None else worker),
            )
        )
        return {
            capture.url.removeprefix(origin): capture for capture in stored_captures(self.ports, self.job_id)
        }
