from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from pagelake.config.config import Config
from pagelake.frontier.backlog import Backlog
from pagelake.frontier.entry import Entry
from pagelake.frontier.frontier import Frontier, count_waiting
from pagelake.frontier.jobs import JobOptions, has_ended, load_job, new_job, open_jobs, recent_jobs
from pagelake.frontier.leases import Lease
from pagelake.frontier.policy import Policy
from pagelake.frontier.tally import Tally
from pagelake.frontier.wakeups import WakeUp
from pagelake.frontier.work import bundle_work, open_work
from pagelake.maintain.sweep import PATIENCE_SECONDS, sweep


def frontier_of(ports, job):
    return Frontier(ports, Policy(job, Config()), Tally(ports))


def links(numbers):
    return [Entry(f"https://a.example/{n}", crawl="c", scope="https://a.example/") for n in numbers]


def later(ports, seconds):
    return replace(ports, now=lambda: ports.now() + seconds)


def test_a_url_is_queued_once_for_each_job_in_the_order_given(side):
    jobs = [new_job(side.ports, "fetch") for _ in range(2)]
    for job in jobs:
        frontier_of(side.ports, job).add(links([3, 1, 3]))
        frontier_of(side.ports, job).add(links([1, 2]))
        taken = Backlog(side.ports, WakeUp(job.id, "a.example", "fetch")).refill(10, idle=True)
        assert [item.value["url"][-1] for item in taken] == ["3", "1", "2"]
    assert [job.id for job in recent_jobs(side.ports.state)] == [job.id for job in reversed(jobs)]


def test_racing_workers_fill_a_page_limit_exactly(side):
    job = new_job(side.ports, "fetch", options=JobOptions(max_pages=17))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: frontier_of(side.ports, job).add(links(range(n, n + 6))), range(0, 32, 4)))
    assert count_waiting(side.ports.state, job.id, "a.example") == 17
    assert load_job(side.ports.state, job.id).notes == ["stopped at the job's limit of 17 pages"]


def test_a_crash_after_counting_pages_wastes_none_of_the_limit(side, monkeypatch):
    job = new_job(side.ports, "fetch", options=JobOptions(max_pages=5))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(type(side.ports.state), "create_many", lambda *_: 1 / 0)
        frontier_of(side.ports, job).add(links(range(3)))
    frontier_of(side.ports, job).add(links(range(10, 20)))
    assert count_waiting(side.ports.state, job.id, "a.example") == 5


def test_a_host_has_one_holder_who_wakes_the_next_job(side):
    ports, first, second = (
        side.ports,
        WakeUp("one", "a.example", "fetch"),
        WakeUp("two", "a.example", "render"),
    )
    held = Lease(ports, first)
    assert held.take(ports.now() + 100, 0.5)
    assert not Lease(ports, first).take(ports.now() + 100, 0.5)
    assert not Lease(ports, second).take(ports.now() + 100, 0.5)
    held.pace.not_before = 4e9
    assert held.release(finished=True)
    assert (side.take("fetch"), side.take("render")) == ([], [second.to_json()])
    following = Lease(ports, second)
    assert following.take(ports.now() + 100, 0.5)
    assert following.pace.not_before == 4e9


def test_a_lease_that_runs_out_counts_as_a_crash_and_its_holder_cannot_release_it(side):
    wake_up = WakeUp("one", "a.example", "fetch")
    stale, fresh = Lease(side.ports, wake_up), Lease(later(side.ports, 101), wake_up)
    assert stale.take(side.ports.now() + 100, 0)
    assert fresh.take(side.ports.now() + 300, 0)
    assert fresh.crashes == 1
    stale.release(finished=True)
    assert not Lease(side.ports, wake_up).take(side.ports.now() + 100, 0)


def test_the_sweep_restores_lost_wake_ups_and_bundles(side):
    ports, job = side.ports, new_job(side.ports, "fetch")
    frontier_of(ports, job).add(links([1]))
    open_work(ports, job.id, "extract", {bundle_work(key): "{}" for key in ("raw/stored", "raw/never")})
    ports.objects.put("raw/stored", b"x")
    lost = side.take("fetch") + side.take("extract")
    assert (len(lost), sweep(ports)) == (2, 0)
    assert sweep(later(ports, PATIENCE_SECONDS + 1)) == 2
    assert side.take("fetch") == lost[:1]
    assert ["raw/stored" in body for body in side.take("extract")] == [True]
    assert not has_ended(ports, job.id)


def test_the_sweep_reports_a_finished_job_and_then_leaves_it(side):
    job, ended = new_job(side.ports, "fetch"), []
    for _ in range(2):
        sweep(later(side.ports, 120), on_ended=ended.append)
    assert [each.id for each in ended] == [job.id]
    assert not list(open_jobs(side.ports.state))
