"""Two days in the life of a lake, and what must hold on the way."""

import json
from collections import defaultdict
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq

from pagelake.catalog.publish import publish
from pagelake.frontier.jobs import cancel_job, has_ended, load_job, open_jobs
from pagelake.operations.reprocess import start_reprocess
from tests.simulation.scheduler import Bell
from tests.simulation.shop import LIST_KEY, configuration
from tests.simulation.views import OUTCOME, outcome_of, read_views

_LONGEST_WAIT = 30 * 86400


class Story:
    def __init__(self, world, shop):
        self.views = {}
        self.committed_at_end = {}
        """By job, the outcomes in the tables at the first instant that it could be seen as ended."""
        self._world, self._shop, self._ports = world, shop, world.side.ports
        self._running = []
        self._committed = defaultdict(set)
        self._ended = Bell(world.scheduler)
        world.on_written = self._watch

    def tell(self):
        world = self._world
        self._publish(1)
        messages, url_list = self._shop.first_day()
        self._ports.objects.put(LIST_KEY, url_list)
        self._start(messages)
        self._wait(lambda: load_job(self._ports.state, "cancelled"), "a job never began")
        world.scheduler.sleep(world.faults.pick(1, 0, 5, 20))
        world.command("user", lambda ports: cancel_job(ports, "cancelled") or True)
        self._finish("after the first day")

        # The new map and its reprocessing come in the middle of the second day's jobs.
        world.scheduler.sleep(world.faults.pick(4000, 10, 4000))
        self._start(self._shop.second_day())
        world.scheduler.sleep(world.faults.pick(0, 0, 3, 10, 30))
        self._publish(2)
        started = world.command("user", lambda ports: start_reprocess(SimpleNamespace(ports=ports)))
        self._running.append(started.job.id)
        self._note_ending(started.job.id)
        self._finish("after the second day")

        self._wait(lambda: not any(open_jobs(self._ports.state)), "the sweep never marked a job as ended")
        # Replaced files go in two steps, each after a grace period.
        for _ in range(3):
            world.start_upkeep()
            world.scheduler.sleep(4000)
        self._wait(lambda: not world.unsettled, "the queues never emptied")
        self.views["after compaction and the last late message"] = read_views(world.side)

    def _publish(self, version):
        now = self._world.scheduler.now()
        self._world.command(
            "catalog", lambda ports: publish(ports, configuration(version), uploaded_at=now - 1)
        )

    def _start(self, messages):
        for job_id, message in messages.items():
            self._running.append(job_id)
            self._world.send("urls", [json.dumps(message)], message_id=job_id)

    def _finish(self, when):
        self._wait(lambda: not self._running, "a job never ended")
        # Querying costs as much as the workers do, so most runs look only at the end.
        if self._world.faults.pick(True, True, False, False, False):
            self.views[when] = read_views(self._world.side)
        self._world.start_upkeep()

    def _wait(self, is_done, complaint):
        scheduler = self._world.scheduler
        began = scheduler.elapsed
        while not self._world.is_over and not is_done():
            waited = scheduler.elapsed - began
            assert waited < _LONGEST_WAIT, f"{complaint}: {self._running}"
            self._ended.wait(1 + waited)

    def _watch(self, call, parts):
        """Runs between any two steps of the workers, so no status command could look more often."""
        if call == "put" and parts[0].startswith("tables/pages/"):
            file = pq.ParquetFile(pa.BufferReader(self._ports.objects.get(parts[0])))
            for row in file.read(["job_id", *OUTCOME], use_threads=False).to_pylist():
                self._committed[row["job_id"]].add(outcome_of(row))
            if self._world.faults.random.random() < self._world.faults.pick(0, 0.04):
                self._world.start_upkeep()
        elif call == "replace" and parts[0].partition == "jobs":
            self._note_ending(parts[0].key)
        elif call in ("delete_many", "delete_if") and parts and parts[0][0].startswith("work#"):
            self._note_ending(parts[0][0].removeprefix("work#"))

    def _note_ending(self, job_id):
        ports = self._ports
        if job_id in self._running and has_ended(ports, job_id) and load_job(ports.state, job_id):
            self._world.log("ended", job_id)
            self._running.remove(job_id)
            self.committed_at_end[job_id] = set(self._committed[job_id])
            self._ended.ring()
