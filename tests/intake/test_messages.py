import json
import math

import pytest

from pagelake.frontier.entry import Entry
from pagelake.frontier.frontier import count_waiting
from pagelake.frontier.jobs import load_job
from pagelake.frontier.wakeups import urls_partition
from pagelake.frontier.work import list_work
from pagelake.intake.stage import queue_lists, take_in
from pagelake.local.laptop import local_ports

A, B = "https://a.example/1", "https://a.example/2"


@pytest.fixture
def ports(tmp_path):
    return local_ports(tmp_path)


def entries(ports, job_id, host="a.example"):
    return [Entry.of(item) for item in ports.state.scan_due(urls_partition(job_id, host))]


@pytest.mark.parametrize(
    "body",
    [
        f"{A}\r\n\r\n{B}\n{A}",
        json.dumps({"urls": [A, B]}),
        json.dumps([A, B]),
        json.dumps({"urls": A, "url": B}),
    ],
)
def test_a_redelivered_message_is_one_job_and_a_new_message_another(ports, body):
    for message_id in ("first", "first", "second"):
        take_in(ports, message_id, body, math.inf)
    for job_id in ("first", "second"):
        assert [entry.url for entry in entries(ports, job_id)] == [A, B]
        assert [work.key for work in list_work(ports.state, job_id)] == ["fetch#a.example"]


def test_a_message_carries_its_options(ports):
    take_in(
        ports,
        "m",
        json.dumps({"url": A, "job": "daily", "id": "x", "depth": 2, "render": "always", "labels": ["a"]}),
        math.inf,
    )
    job = load_job(ports.state, "x")
    assert (job.name, job.options.depth, job.options.labels) == ("daily", 2, ("a",))
    assert entries(ports, "x")[0].lane == "render"


@pytest.mark.parametrize(
    ("body", "host", "cause"),
    [
        (json.dumps({"urls": [A], "deph": 1}), "a.example", "depth"),
        (json.dumps({"url": A, "depth": -1}), "a.example", "depth"),
        (json.dumps({"url": A, "context": {"a": "x" * 70_000}}), "a.example", "context is larger"),
        ('{"urls": [', "", "not valid JSON"),
        ("{}", "", 'no "urls"'),
        ("# nothing", "", "no URLs"),
    ],
    ids=range(6),
)
def test_a_bad_message_becomes_rows_that_name_the_cause(ports, body, host, cause):
    take_in(ports, "m", body, math.inf)
    (entry,) = entries(ports, "m", host)
    assert entry.kind == "failed" and cause in entry.reason


def read_by_deadlines(ports, between=lambda: None):
    take_in(ports, "m", A, math.inf)
    queue_lists(ports, "m", ["lists/long", "lists/missing"])
    deliveries = 0
    while bodies := ports.queues.take("urls"):
        for body in bodies:
            take_in(ports, "other", body, deadline=0)
            deliveries += 1
        between()
    return deliveries


def numbered(start, stop):
    return "".join(f"https://a.example/p{number}\n" for number in range(start, stop)).encode()


def test_a_long_list_goes_on_after_each_deadline(ports):
    ports.objects.put("lists/long", numbered(0, 5000))
    assert read_by_deadlines(ports) > 3
    assert count_waiting(ports.state, "m", "a.example") == 1 + 5000
    assert "could not be read" in entries(ports, "m", "")[0].reason
    assert not list(list_work(ports.state, "m", "list#"))


def test_a_list_replaced_halfway_loses_none_of_its_new_lines(ports):
    ports.objects.put("lists/long", numbered(0, 3000))
    read_by_deadlines(ports, lambda: ports.objects.put("lists/long", numbered(10_000, 13_000)))
    assert count_waiting(ports.state, "m", "a.example") == 1 + 2000 + 3000
