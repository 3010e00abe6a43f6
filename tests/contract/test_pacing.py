"""Several worker processes share a host, and its own log is the judge."""

import asyncio
import json
import math
import pickle
import subprocess
import sys
from functools import partial
from itertools import pairwise

import pytest

from pagelake.intake.stage import take_in
from pagelake.local.laptop import local_ports
from tests.support import aws
from tests.support.docs import ROOT
from tests.support.fetching import stored_captures
from tests.support.lake import page
from tests.support.site import Reply, Site

RATE, JOBS, PAGES = 10, ["a", "b", "c"], 7


def work(make_ports, job_id):
    """Asks for turns without pause, as a flood of duplicate wake-ups would."""
    from pagelake.fetch import turn
    from pagelake.fetch.worker import FetchWorker
    from tests.support.fetching import is_fetching

    async def flood():
        ports, turn.TURN_PAGES = make_ports(), 2
        worker = FetchWorker(ports, allow_private=True)
        while is_fetching(ports, job_id):
            await worker.take_turn(
                json.dumps({"job": job_id, "host": "127.0.0.1", "lane": "fetch"}), ports.now() + 99
            )
            await asyncio.sleep(0.03)

    print(flush=True)
    input()
    asyncio.run(flood())


@pytest.fixture(params=["laptop", "aws"])
def make_ports(request, tmp_path):
    if request.param == "laptop":
        yield partial(local_ports, tmp_path)
    else:
        with aws.aws_resources() as resources:
            yield resources.ports


def test_pacing_and_retry_after_hold_across_processes(make_ports):
    ports, refusals = make_ports(), [Reply("", 429, {"Retry-After": "1"})]
    pages = {"/robots.txt": "", "/b/1": lambda _: refusals.pop() if refusals else page("B"), "*": page("A")}
    code = f"import pickle, sys; from {__name__} import work; work(*pickle.loads(bytes.fromhex(sys.argv[1])))"
    with Site(pages) as site:
        workers = []
        for job in JOBS:
            take_in(
                ports,
                job,
                json.dumps({"urls": [site.url(f"/{job}/{n}") for n in range(PAGES)], "rate": RATE}),
                math.inf,
            )
            command = [sys.executable, "-c", code, pickle.dumps((make_ports, job)).hex()]
            workers.append(subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        for worker in workers:
            worker.stdout.readline()
        for worker in workers:
            worker.stdin.write(b"\n")
            worker.stdin.close()
        assert [worker.wait() for worker in workers] == [0] * len(JOBS)
    assert [capture.outcome for capture in stored_captures(ports)] == ["fetched"] * len(JOBS) * PAGES
    # The server notes each request a moment late, so spans of several are judged.
    times = [visit.started for visit in site.visits]
    assert min(b - a for a, b in zip(times, times[4:], strict=False)) > 3 / RATE
    assert all(before.ended <= after.started for before, after in pairwise(site.visits))
    refused = next(number for number, visit in enumerate(site.visits) if visit.path == "/b/1")
    assert times[refused + 1] - times[refused] >= 1
