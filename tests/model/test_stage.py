import json
import threading
import time

import pytest

from pagelake.catalog.publish import publish
from pagelake.config.files import read_folder
from pagelake.extraction.asking.questions import claude_question
from pagelake.frontier.jobs import cancel_job, recent_jobs
from pagelake.local.laptop import Laptop, local_ports
from pagelake.local.queues import MemoryQueues
from pagelake.model.errands import Asked, Errand, send_errand
from pagelake.model.stage import ModelStage
from tests.model.shop import configure, expected, old_page, parse, prices, reader, run, steps
from tests.support.claude import KEY, Claude, error, key_of, message, pages_in
from tests.support.site import Reply

PAGES = {number: old_page(number) for number in range(12)}


@pytest.fixture(autouse=True)
def llm(lake, claude):
    claude.answers = [reader]
    configure(lake, "llm")


def test_each_page_is_paid_for_once_and_no_key_is_stored(lake, claude, site):
    assert run(lake, site, PAGES).code == 0
    assert run(lake, site, PAGES).code == lake.cli("reprocess").code == 0
    assert (prices(lake), len(claude.requests)) == (expected(PAGES), 12)
    assert {(visit.path, key_of(visit)) for visit in claude.visits} == {("/v1/messages", KEY)}
    assert not [path for path in lake.path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
    assert not list(lake.path.glob("model/errands/*"))


def test_no_model_is_called_unless_a_step_asks(lake, claude, site):
    (lake.config / "maps/127.0.0.1.yaml").unlink()
    assert run(lake, site, PAGES).code == 0
    assert lake.column("SELECT DISTINCT described_by FROM documents") == ["heuristic"]
    assert (claude.requests, lake.rows("SELECT * FROM model_usage")) == ([], [])


@pytest.mark.parametrize("status", [429, 529])
def test_a_busy_server_is_left_alone_for_as_long_as_it_asks(lake, claude, site, status):
    lake.write("pagelake.yaml", claude.settings(concurrency=1))
    claude.answers = [error(status, retry_after=0.3), error(status), reader]
    assert run(lake, site, {1: PAGES[1]}).code == 0
    assert claude.visits[1].started - claude.visits[0].ended >= 0.3
    assert (prices(lake), lake.column("SELECT calls FROM model_usage")) == (expected([1]), [1])


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (error(401, f"invalid x-api-key {KEY}"), "the credentials were refused"),
        (error(404), "no such model"),
        (error(400, "temperature: not permitted"), "temperature: not permitted), whatever the page"),
        (error(529, "Overloaded"), "Overloaded), in 10 attempts"),
        (Reply("<h1>Welcome</h1>"), "does not speak the Messages protocol"),
    ],
)
def test_a_fault_that_is_not_the_pages_stops_the_run_and_leaves_them_to_retry(
    lake, claude, site, answer, said
):
    claude.answers = [answer]
    result = run(lake, site, PAGES)
    assert (result.code, lake.outcomes()) == (1, {})
    assert said in result.err
    assert KEY not in result.err

    claude.answers = [reader]
    assert run(lake, site, PAGES).code == 0
    assert (prices(lake), len(site.paths)) == (expected(PAGES), 12)


def test_a_gateway_that_wants_a_key_is_explained_when_none_was_named(lake, claude, site):
    claude.answers = [error(401)]
    lake.write("pagelake.yaml", claude.settings(api_key=None))
    assert "no key is sent to model.base_url unless" in run(lake, site, PAGES).err


def test_a_page_that_the_server_rejects_fails_alone(lake, claude, site):
    claude.answers = [lambda request: error(400, "too long") if "Item 3" in str(request) else reader(request)]
    run(lake, site, PAGES)
    assert prices(lake) == expected(set(PAGES) - {3})
    assert "too long" in lake.outcomes(site.origin)["/p/3"][1]


@pytest.mark.parametrize(("stop", "reason"), [("refusal", "declined"), ("max_tokens", "cut off")])
def test_a_refusal_or_a_cut_answer_fails_the_page_and_is_kept(lake, claude, site, stop, reason):
    claude.answers = [message({"records": [{"title": "Half"}]}, stop)]
    run(lake, site, {1: PAGES[1]})
    lake.cli("reprocess")
    [(status, why)] = lake.outcomes().values()
    assert (status, reason in why, prices(lake), len(claude.requests)) == ("failed", True, {}, 1)


@pytest.mark.parametrize("unit", ["calls", "tokens"])
def test_the_budget_holds_under_parallel_calls_and_the_job_resumes_with_more(lake, claude, site, unit):
    configure(lake, "llm", extra_args={"max_tokens": 50})
    limit = {"calls": 5, "tokens": 3200}[unit]
    lake.write("pagelake.yaml", claude.settings(concurrency=8, budget={unit: limit}))
    result = run(lake, site, PAGES)
    assert result.code == 1
    assert f"raise model.budget.{unit}" in result.err
    [used] = lake.rows("SELECT calls, input_tokens + output_tokens AS tokens FROM model_usage")
    assert 0 < used[unit] <= limit
    assert used["calls"] == len(claude.requests) < 12

    lake.write("pagelake.yaml", claude.settings())
    assert run(lake, site, PAGES).code == 0
    assert (prices(lake), len(claude.requests)) == (expected(PAGES), 12)
    assert lake.column("SELECT calls FROM model_usage") == [12]


def test_other_pages_are_committed_while_the_model_thinks_and_a_kill_loses_nothing(lake, claude, site):
    asked, released = threading.Event(), threading.Event()

    def slowly(request):
        asked.set()
        released.wait(60)
        return reader(request)

    claude.answers = [reader, reader, slowly]
    lake.write("pagelake.yaml", claude.settings(concurrency=1))
    site.pages = {f"/{number}": page for number, page in PAGES.items()}
    words = ["run", *map(site.url, [*site.pages, "/missing"]), "--allow-private", "--rate", 0]
    with lake.spawn(*words) as process:
        assert asked.wait(60)
        while not lake.outcomes():
            time.sleep(0.3)
        process.kill()
    assert list(lake.outcomes(site.origin)) == ["/missing"]
    unanswered = len(claude.requests) - 2
    released.set()
    assert lake.cli(*words).code == 0
    assert (prices(lake), len(claude.requests)) == (expected(PAGES), 12 + unanswered)


def test_a_cancelled_job_asks_nothing_more(lake, claude, site):
    claude.answers = [error(401)]
    run(lake, site, PAGES)
    laptop, claude.requests = Laptop(lake.config, lake.path), []
    job = next(recent_jobs(laptop.ports.state))
    cancel_job(laptop.ports, job.id)
    laptop.work(job.id, lambda: None)
    assert set(lake.outcomes().values()) == {
        ("failed", "it needs a model's answer, and its job was cancelled")
    }
    assert claude.requests == []


def test_what_is_left_at_the_deadline_goes_back_to_the_queue(lake, claude):
    queues = MemoryQueues()
    ports = local_ports(lake.path, queues)
    publish(ports, read_folder(lake.config))
    claude.answers = [error(429, retry_after=0.3), "{}"]
    send_errand(
        ports, Errand("1", "job", [Asked(claude_question("llm", "", ["Hello"], None), "host")], "back")
    )
    [body] = queues.take("model")
    ModelStage(ports).handle(body, time.time() + 0.2)
    assert (queues.waiting("model"), queues.waiting("extract")) == (1, 0)
    for _ in range(2):
        ModelStage(ports).handle(body)
    assert (queues.take("extract"), len(claude.requests)) == (["back"], 2)


def test_the_key_comes_from_the_environment_but_goes_to_no_server_that_the_settings_name(
    lake, claude, monkeypatch
):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", claude.origin)
    monkeypatch.setenv("HOME", str(lake.folder))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    lake.write("pagelake.yaml", "{}")
    keyless = parse(lake, PAGES[1])[0]
    assert keyless.code == 2 and "set ANTHROPIC_API_KEY" in keyless.err
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY + "\n")
    parse(lake, PAGES[1])
    lake.write("pagelake.yaml", f"model: {{base_url: '{claude.origin}/v1/', name: local}}")
    parse(lake, PAGES[1], "-f", lake.config / "maps/127.0.0.1.yaml")
    assert [(v.path, key_of(v)) for v in claude.visits] == [("/v1/messages", k) for k in (KEY, "none")]
    assert claude.requests[1]["model"] == "local"


def test_a_redirect_does_not_take_the_key_along(lake, claude):
    with Claude(reader) as other:
        claude.answers = [Reply("", 307, {"Location": other.url("/v1/messages")})]
        result, _ = parse(lake, PAGES[1])
    assert (result.code, "HTTP 307" in result.err, other.visits) == (1, True, [])


def test_bedrock_requests_are_signed_and_name_the_model_in_the_path(lake, claude):
    settings = {
        "provider": "bedrock",
        "name": "eu.anthropic.x",
        "region": "eu-west-1",
        "base_url": claude.origin,
    }
    lake.write("pagelake.yaml", json.dumps({"model": settings}))
    assert parse(lake, PAGES[1])[1][0]["record"] == {"title": "Item 1", "price": 1.5}
    [visit] = claude.visits
    assert visit.path == "/model/eu.anthropic.x/invoke"
    assert "/eu-west-1/bedrock/aws4_request" in visit.headers["authorization"]


def test_documents_are_described_on_request_and_the_run_says_by_what(lake, claude, site):
    def describer(request):
        if "Item 2" in pages_in(request)[0]:
            return message("", "refusal")
        return {"description": "A fine item.", "keywords": ["Item", " Shop", "Item"]}

    claude.answers = [describer]
    lake.write("maps/127.0.0.1.yaml", steps(("markdown", {"describe": "claude"})))
    result = run(lake, site, {1: PAGES[1], 2: PAGES[2]})
    first, second = lake.rows("SELECT description, keywords, described_by FROM documents ORDER BY url")
    assert first == {
        "description": "A fine item.",
        "keywords": ["Item", "Shop"],
        "described_by": "claude-haiku-5-5",
    }
    assert second["described_by"] == "heuristic, since the model declined to answer"
    assert "descriptions and keywords by claude-haiku-5-5" in result.err
    assert "descriptions and keywords by heuristic, since" in result.err
    printed = lake.cli("markdown", site.url("/p/1"), "--describe", "--allow-private").out
    assert "description: A fine item." in printed


def test_the_default_models_are_ones_that_the_sdk_lists():
    from typing import get_args

    from anthropic.types import Model

    from pagelake.config.model import DEFAULT_MODEL, DEFAULT_SMALL_MODEL

    assert {DEFAULT_MODEL, DEFAULT_SMALL_MODEL} <= set(get_args(get_args(Model)[0]))
