import json
from dataclasses import replace
from datetime import datetime

import pytest

from pagelake.config.config import Config
from pagelake.config.schedules import last_tick
from pagelake.errors import ConfigError
from pagelake.intake.messages import read_message
from pagelake.local.laptop import local_ports
from pagelake.local.queues import MemoryQueues
from pagelake.maintain.schedule import start_due_jobs
from tests.support.docs import code_blocks


def at(text):
    return datetime.fromisoformat(f"{text}Z").timestamp()


def jobs(schedule, more=""):
    text = f"jobs:\n  prices:\n    schedule: {schedule}\n    urls: https://shop.example/\n{more}"
    return Config.load({"pagelake.yaml": text.encode()}).settings.jobs


@pytest.mark.parametrize(
    ("schedule", "tick"),
    [
        ("30 6 * * *", "2027-01-03 06:30"),
        (" 30  6 * * mon-FRI", "2027-01-01 06:30"),
        ("0 12 * * 0", "2027-01-03 12:00"),
        ("cron(0 12 ? * 1 *)", "2027-01-03 12:00"),
        ("cron(0 12 ? * 2-6 *)", "2027-01-01 12:00"),
        ("cron(0/25 8 * * ? *)", "2027-01-03 08:50"),
        ("rate(5 minutes)", "2027-01-03 12:00"),
        ("rate(1 day)", "2027-01-03 00:00"),
        ("Daily", "2027-01-03 00:00"),
        ("@monthly", "2027-01-01 00:00"),
    ],
)
def test_the_last_tick_at_noon_on_a_sunday(schedule, tick):
    assert (
        last_tick(schedule, at("2027-01-03 12:00"))
        == last_tick(schedule, at("2027-01-03 12:00:59"))
        == at(tick)
    )


@pytest.mark.parametrize(
    "schedule",
    ["sometimes", "61 6 * * *", "0 0 31 2 *", "0 0 6 * * *", "rate(0 days)", "cron(0 6 * * ? 2030)"],
)
def test_a_bad_schedule_is_refused_with_its_file(schedule):
    with pytest.raises(ConfigError, match=r"pagelake\.yaml.*schedule"):
        jobs(schedule)


def test_the_manuals_jobs_are_valid():
    [text] = code_blocks("docs/aws.md", "yaml")
    assert list(Config.load({"pagelake.yaml": text.encode()}).settings.jobs) == ["prices", "news"]


@pytest.fixture
def look(tmp_path):
    queues = MemoryQueues()
    ports = local_ports(tmp_path, queues)

    def look(time, jobs, **changes):
        start_due_jobs(replace(ports, now=lambda: at(f"2027-01-{time}"), **changes), jobs)
        return [json.loads(body) for body in queues.take("urls")]

    look.ports = ports
    return look


def test_each_tick_starts_one_job(look):
    daily = jobs("0 6 * * *", "    depth: 0\n    labels: [retail]")
    assert look("03 05:59:30", daily) == []
    [first] = look("03 06:00:30", daily)
    assert look("03 06:00:31", daily) == look("03 06:01:30", daily) == []
    [second] = look("04 06:00:00", daily)
    message = read_message(first)
    assert (message.job, message.addresses, message.options.depth) == ("prices", ["https://shop.example/"], 0)
    assert message.id and message.id != second["id"]


def test_after_an_outage_only_the_last_missed_tick_runs(look):
    look("03 05:30", jobs("hourly"))
    assert [message["id"][:13] for message in look("03 09:30", jobs("hourly"))] == ["20270103T0900"]


def test_a_new_changed_or_restored_schedule_waits_for_its_next_tick(look):
    assert look("03 12:00", jobs("0 6 * * *")) == []
    assert look("03 12:01", jobs("0 7 * * *")) == []
    look("03 12:02", {})
    assert look("05 12:00", jobs("0 7 * * *")) == []


def test_a_crash_after_sending_repeats_the_same_job(look, monkeypatch):
    look("03 05:30", jobs("hourly"))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(look.ports.state, "put_many", lambda _: 1 / 0)
        look("03 06:00", jobs("hourly"))
    [first] = map(json.loads, look.ports.queues.take("urls"))
    assert look("03 06:01", jobs("hourly")) == [first]
