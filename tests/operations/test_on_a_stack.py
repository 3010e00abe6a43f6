"""The same commands with --stack, on moto with the real handlers."""

import json
import threading
import time

import boto3
import pytest

from pagelake.frontier.jobs import has_ended, load_job
from pagelake.operations.run import start_job
from tests.support.lake import TITLE_MAP, TITLE_SCHEMA, Lake, page
from tests.support.site import Reply
from tests.support.stack import deployed_stack
from tests.support.tables import foreign_warc


class OnStack(Lake):
    def arguments(self, *words):
        return [*map(str, words), "--stack", self.stack.name]


@pytest.fixture(scope="module")
def remote(tmp_path_factory):
    remote = OnStack(tmp_path_factory.mktemp("stack"))
    with deployed_stack(remote.folder) as remote.stack, pytest.MonkeyPatch.context() as patch:
        patch.setattr("pagelake.aws.stack.CACHE_SECONDS", 0)
        quick = "fetch: {rate: 0, retries: 0, render: never}\n"
        remote.stack.upload({"schemas/item.yaml": TITLE_SCHEMA, "maps/127.0.0.1.yaml": TITLE_MAP + quick})
        remote.stack.deployment.publish_config()
        yield remote


def test_status_retry_show_and_report(remote, site):
    site.pages = {"/a": page("A"), "/b": Reply("Oops", 500), "/c": "<p>No title</p>", "/dead": page("Dead")}
    remote.cli("run", "--job", "daily", *map(site.url, ["/a", "/b", "/c"]))
    before = remote.cli("status", "daily", "--json")
    assert before.code == 1 and json.loads(before.out)["hosts"][0]["failed"] == 1

    site.pages["/b"] = page("B")
    dead_letters = remote.stack.output("UrlsDeadLetters")
    boto3.client("sqs").send_message(QueueUrl=dead_letters, MessageBody=site.url("/dead"))
    assert "Dead letters, of all jobs: 1 (urls 1)" in remote.cli("status").out
    assert "Dead letters" in remote.cli("status", "unheard-of").err
    assert json.loads(remote.cli("status", "--json").out)["dead_letters"] == {"urls": 1}
    retried = remote.cli("retry")
    assert retried.code == 0 and "returned to their queues: 1." in retried.err
    remote.stack.settle()
    assert {"A", "B", "Dead"} <= set(remote.titles())
    assert "Dead letters" not in remote.cli("status").out

    assert '{"title":"B"}' in remote.cli("show", site.url("/b")).out
    assert "Rejects: 1" in remote.cli("show", site.url("/c")).out
    assert remote.cli("show", site.url("/b"), "--raw").out == page("B")
    report = remote.cli("report", json.loads(before.out)["job_id"][:-2])
    assert "<polyline" in report.out and "The record was dropped" in report.out, report.err


def test_check_holds_a_folder_against_the_stacks_tables(remote):
    assert remote.cli("check").out.startswith("ok: 1 host file, 1 schema")
    remote.write("schemas/item.yaml", TITLE_SCHEMA.replace("string", "integer"))
    refused = remote.cli("check", remote.config)
    assert refused.code == 2 and 'changes "title" from string to integer' in refused.err


def test_cancel(remote, site):
    remote.stack.pause()
    deployment = remote.stack.deployment
    job = start_job(deployment, [site.url(f"/{number}") for number in range(5)])
    status = json.loads(remote.cli("status", job.id, "--json").out)
    assert (status["state"], status["hosts"][0]["waiting"]) == ("running", 5)

    def resume_once_cancelled():
        while not load_job(deployment.ports.state, job.id).cancelled:
            time.sleep(0.1)
        remote.stack.resume()

    threading.Thread(target=resume_once_cancelled, daemon=True).start()
    assert "5 pages (5 skipped)" in remote.cli("cancel", job.id).err
    assert has_ended(deployment.ports, job.id) and not site.visits


def test_import_and_files_put_in_the_bucket(remote):
    first, second = foreign_warc(2)
    (remote.folder / "a.warc").write_bytes(first)
    assert "1 new." in remote.cli("import", remote.folder / "a.warc").err
    assert "0 new, and 1 imported before" in remote.cli("import", remote.folder / "a.warc").err
    remote.stack.deployment.ports.objects.put("raw/by hand/b.warc", second)
    remote.stack.deployment.ports.objects.put("raw/notes.txt", b"Hello")
    remote.stack.settle()
    assert remote.column("SELECT status FROM pages WHERE page_host = 'theirs.example'") == ["ok", "ok"]
    assert "not a WARC file" in remote.cli("show", "raw/notes.txt").out
