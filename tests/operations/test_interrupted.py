"""Status, retry and cancel on a job whose process is stuck, or dead."""

import json
import threading

import pytest

from tests.support.lake import page

PATHS = [f"/{number}" for number in range(6)]


@pytest.fixture
def stuck(shop, site):
    """A run in a process of its own, waiting for its first page."""
    asked, release = threading.Event(), threading.Event()

    def slow(handler):
        asked.set()
        release.wait(120)
        return page(handler.path)

    site.pages["*"], site.pages["/robots.txt"] = slow, ""
    words = ["run", "--allow-private", "--rate", 0, "--job", "nightly", *map(site.url, PATHS)]
    with shop.spawn(*words) as process:
        process.words, process.release = words, release.set
        try:
            assert asked.wait(120)
            yield process
        finally:
            process.kill()
            release.set()


def status(lake, *words):
    result = lake.cli("status", "--json", *words)
    return result.code, json.loads(result.out)


def test_a_killed_job_is_interrupted_and_retry_finishes_it(shop, site, stuck):
    code, running = status(shop)
    assert (code, running["state"], running["finished"]) == (1, "running", False)
    assert [(each["host"], each["waiting"]) for each in running["hosts"]] == [("127.0.0.1", 6)]
    assert "still running" in shop.cli("retry").err

    stuck.kill(), stuck.wait(), stuck.release()
    shown = shop.cli("status", "nightly")
    assert shown.code == 1 and "interrupted" in shown.out
    assert f"`pagelake retry {running['job_id']}` resumes it" in shown.out

    assert shop.cli("retry", "--allow-private").code == 0
    assert shop.titles() == PATHS and status(shop)[1]["state"] == "finished"
    # The job is over, so its command must not take it for one to resume.
    assert "Resuming" not in shop.cli(*stuck.words).err
    assert shop.column("SELECT count(*) FROM pages") == [12]


def test_cancelling_a_dead_job_gives_every_url_a_row_with_no_request(shop, site, stuck):
    stuck.kill(), stuck.wait(), stuck.release()
    site.visits.clear()
    result = shop.cli("cancel")
    assert result.code == 0 and "6 pages (6 skipped)" in result.err and not site.visits
    assert shop.outcomes(site.origin) == dict.fromkeys(PATHS, ("skipped", "the job was cancelled"))
    assert status(shop)[1]["state"] == "cancelled"
    assert "already ended" in shop.cli("cancel").err


def test_cancelling_a_running_job_ends_its_process(shop, site, stuck):
    assert shop.cli("cancel", "nightly").code == 0
    assert "6 pages (6 skipped)" in stuck.communicate(timeout=120)[1]
    assert len(site.paths) == 1
