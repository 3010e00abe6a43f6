"""Orders of events that are too rare to leave to the seeds."""

import asyncio
import json
import math
from dataclasses import replace
from unittest import mock

import pytest

from pagelake.config.config import Config
from pagelake.fetch.fetcher import Response
from pagelake.fetch.pacer import Pacer
from pagelake.fetch.worker import FetchWorker
from pagelake.frontier.backlog import Backlog
from pagelake.frontier.entry import Entry
from pagelake.frontier.frontier import Frontier, count_waiting
from pagelake.frontier.jobs import JobOptions, add_note, has_ended, load_job, mark_ended, new_job
from pagelake.frontier.leases import Lease
from pagelake.frontier.policy import Policy
from pagelake.frontier.reopen import reopen_for_render
from pagelake.frontier.tally import Tally
from pagelake.frontier.wakeups import WakeUp
from pagelake.frontier.work import close_work, list_work, open_work
from pagelake.intake.stage import take_in
from pagelake.local.laptop import local_ports
from pagelake.maintain.sweep import PATIENCE_SECONDS, sweep
from pagelake.raw.capture import Address, Capture

HOME = "https://a.example/"
FETCH, RENDER = WakeUp("j", "a.example", "fetch"), WakeUp("j", "a.example", "render")


@pytest.fixture
def ports(tmp_path):
    return local_ports(tmp_path)


@pytest.fixture
def frontier(ports):
    job = new_job(ports, "fetch", options=JobOptions(depth=5), job_id="j")
    return Frontier(ports, Policy(job, Config()), Tally(ports))


def link(depth, **traits):
    return Entry(f"{HOME}page", depth=depth, crawl="c", scope=HOME, **traits)


def waiting(ports, wake_up=FETCH):
    return [Entry.of(item) for item in Backlog(ports, wake_up).refill(10, idle=True)]


def just_before(state, call, interruption):
    """Lets another worker in before the next such call."""
    original = getattr(state, call)

    def interrupted(*arguments):
        setattr(state, call, original)
        interruption()
        return original(*arguments)

    setattr(state, call, interrupted)


def test_a_page_moved_to_the_browser_by_a_worker_that_then_died_keeps_its_job_open(ports, frontier):
    frontier.add([link(0)])
    backlog = Backlog(ports, FETCH)
    (held,) = backlog.refill(10, idle=True)
    backlog.store(
        [replace(held, value=link(0, lane="render").to_value(), due=f"r{held.due[1:]}", version="")]
    )
    assert Backlog(ports, FETCH).close_if_empty() is None
    assert not has_ended(ports, "j")
    assert ports.queues.take("render") == [RENDER.to_json()]


def test_links_of_a_turn_whose_work_was_closed_behind_it_keep_their_job_open(ports, frontier):
    frontier.add([link(1)], own=FETCH)
    assert not has_ended(ports, "j")
    assert ports.queues.take("fetch") == []


def test_the_shorter_way_to_a_page_wins_though_the_longer_is_written_first(ports, frontier):
    just_before(ports.state, "create_many", lambda: frontier.add([link(3, via=["b"])]))
    frontier.add([link(1, via=["a"])])
    assert [entry.depth for entry in waiting(ports)] == [1]


class Site:
    def __init__(self, on_request=lambda: None):
        self._on_request = on_request

    async def fetch(self, request):
        self._on_request()
        return Response(200, {"content-type": "text/html"}, b"<a href=/next>Next</a>")

    async def release(self, host):
        pass


def test_a_shorter_way_found_while_the_page_is_being_fetched_is_not_cleared_with_it(ports, frontier):
    frontier.add([link(5)])
    worker = FetchWorker(ports, http=Site(lambda: frontier.add([link(4)])))
    asyncio.run(worker.take_turn(FETCH.to_json(), ports.now() + 300))
    assert [entry.depth for entry in waiting(ports)] == [4]


def test_a_page_is_rendered_at_its_least_depth_whichever_capture_comes_first(ports):
    for depth in (2, 1, 3):
        reopen_for_render(ports, [(Capture(HOME, "j", 0, depth=depth), Address("raw/a", 0, 1))])
    assert [entry.depth for entry in waiting(ports, RENDER)] == [1]


@pytest.mark.parametrize("depth", [0, 2])
def test_a_page_that_waits_for_the_browser_gains_by_a_shorter_way_found_meanwhile(ports, frontier, depth):
    frontier.add([link(3)])
    reopen_for_render(ports, [(Capture(f"{HOME}page", "j", 0, depth=3), Address("raw/a", 0, 1))])
    frontier.add([link(depth)])
    assert [entry.depth for entry in waiting(ports, RENDER)] == [depth]


def test_a_stores_timeout_is_not_taken_for_the_end_of_the_turn(ports, frontier):
    frontier.add([link(0)])
    just_before(ports.state, "create_many", mock.Mock(side_effect=TimeoutError))
    with pytest.raises(TimeoutError):
        asyncio.run(FetchWorker(ports, http=Site()).take_turn(FETCH.to_json(), ports.now() + 300))
    assert waiting(ports) == [link(0)]


def test_a_crawl_delay_counts_from_the_death_of_a_worker_that_had_not_stored_it(ports):
    ports = replace(ports, now=lambda: 1000, is_alive=lambda owner: False)
    assert Lease(ports, FETCH).take(1300, 0.5)
    lease = Lease(ports, FETCH)
    assert lease.take(1300, 0.5)
    Pacer(lease.pace, 0.5, ports.now).at_least(10)
    assert lease.pace.not_before == 1010


def test_a_page_that_kills_the_browser_is_not_blamed_on_the_other_lane(ports):
    ports = replace(ports, is_alive=lambda owner: False)
    leases = [Lease(ports, wake_up) for wake_up in (RENDER, RENDER, FETCH, RENDER)]
    assert all(lease.take(ports.now() + 300, 0) for lease in leases)
    assert [lease.crashes for lease in leases] == [0, 1, 0, 2]


def test_a_late_copy_of_a_message_does_not_reopen_its_job(ports):
    take_in(ports, "j", "s3://bucket/list", math.inf)
    close_work(ports, "j", [work.key for work in list_work(ports.state, "j")])
    take_in(ports, "j", "s3://bucket/list", math.inf)
    assert has_ended(ports, "j")


def test_a_job_that_was_given_work_again_is_not_marked_as_ended(ports, frontier):
    frontier.add([link(0)])
    mark_ended(ports, "j")
    assert load_job(ports.state, "j").ended_at is None


def test_notes_added_at_once_are_both_kept(ports, frontier):
    just_before(ports.state, "replace", lambda: add_note(ports, "j", "first"))
    add_note(ports, "j", "second")
    assert load_job(ports.state, "j").notes == ["first", "second"]


def test_a_job_too_large_for_one_sweep_hides_no_other(ports):
    for job_id, size in [("large", 3000), ("small", 1)]:
        new_job(ports, "fetch", job_id=job_id)
        open_work(ports, job_id, "fetch", {str(number): f"{job_id} {number}" for number in range(size)})
    clock = iter(range(round(ports.now()) + 2 * PATIENCE_SECONDS, 2**62))
    slow = replace(ports, now=lambda: next(clock))
    assert 0 < sweep(slow, slow.now() + 100) < 100
    sweep(slow, slow.now() + 100)
    assert "small 0" in ports.queues.take("fetch")


def test_a_long_list_wakes_each_host_at_its_start_and_end_and_not_for_every_batch(ports):
    hosts, queues = [f"h{number}.example" for number in range(10)], mock.Mock()
    ports = replace(ports, remote=True, queues=queues, now=lambda: 1000)
    ports.objects.put("list", "\n".join(f"https://{host}/{n}" for n in range(50) for host in hosts).encode())
    take_in(ports, "j", "s3://bucket/list", math.inf)
    ((_, [continuation]),) = [call.args for call in queues.send.call_args_list]
    with mock.patch("pagelake.intake.stage._BATCH", 10):
        ports.objects.open = lambda address, original=ports.objects.open: original("list")
        take_in(ports, "continued", continuation, math.inf)
    woken = [json.loads(body)["host"] for call in queues.send.call_args_list[1:] for body in call.args[1]]
    assert woken == hosts * 2
    assert count_waiting(ports.state, "j", hosts[0]) == 50
