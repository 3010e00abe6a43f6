"""One stack, driven by commands and by plain uploads and messages. Each test has a host of its own."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import boto3
import pyarrow as pa
import pytest

import pagelake
from pagelake.aws.athena_types import decode, parse_type
from pagelake.catalog.snapshots import Snapshots
from pagelake.cli import main
from pagelake.errors import ConfigError, PagelakeError, UsageError
from pagelake.frontier.jobs import has_ended, load_job, recent_jobs
from pagelake.ports import update
from tests.aws import shop
from tests.support import roles
from tests.support.athena import glue_tables
from tests.support.moto_server import json_response
from tests.support.site import Reply, Site
from tests.support.stack import deployed_stack

QUICK = "fetch: {rate: 0, render: never}\n"


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with deployed_stack(tmp_path_factory.mktemp("stack")) as stack:
        # Before any upload, so that whichever test comes first, this has been tried.
        with Site({"/": "<h1>Plain</h1><p>No map yet.</p>"}, host="127.0.0.2") as site:
            stack.send(site.url("/"))
            stack.settle()
        stack.first_documents = stack.rows("SELECT markdown FROM documents")
        yield stack


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """Extraction reads the head afresh for each bundle, so only fetch settings can lag."""
    monkeypatch.setattr("pagelake.aws.stack.CACHE_SECONDS", 0)


def generation(stack):
    return Snapshots(stack.deployment.ports).current().generation


def push(stack, folder, files, *options):
    return main(["push", "--stack", stack.name, "--config", shop.write(folder, files), *options])


def statuses(stack, job_id):
    rows = stack.rows(f"SELECT page_url, status, reason FROM pages WHERE job_id = '{job_id}'")
    return {row["page_url"]: (row["status"], row["reason"]) for row in rows}


def test_a_stack_with_no_upload_yields_documents(stack):
    [document] = stack.first_documents
    assert "No map yet." in document["markdown"]


def test_push_run_and_query(stack, tmp_path, capsys):
    assert push(stack, tmp_path, {"schemas/product.yaml": shop.SCHEMA, "maps/127.0.0.3.yaml": shop.MAP}) == 0
    assert "added   maps/127.0.0.3.yaml" in capsys.readouterr().out
    with Site(shop.pages(), host="127.0.0.3") as site:
        (tmp_path / "urls.csv").write_text(
            f"url,note\n{site.url('/products/1')},a\n{site.url('/products/2')},b\n"
        )
        assert main(["run", "--stack", stack.name, "--urls", str(tmp_path / "urls.csv")]) == 0
    sql = "SELECT sku, price, tags FROM product WHERE page_host = '127.0.0.3' ORDER BY price DESC"
    capsys.readouterr()
    assert main(["query", "--stack", stack.name, "--format", "jsonl", sql]) == 0
    assert list(map(json.loads, capsys.readouterr().out.splitlines())) == [
        {"sku": f"K{number}", "price": number + 0.5, "tags": ["red, hot", "steel"]} for number in (2, 1)
    ]


def test_an_uploaded_schema_gets_its_views_and_a_new_field_remakes_only_those(stack):
    stack.upload({"schemas/note.yaml": "properties: {text: {type: string}}"})
    stack.settle()
    assert {"note", "note_history", "note_changes"} <= glue_tables(stack.output("Database")).keys()
    stack.athena.statements.clear()
    stack.upload({"schemas/note.yaml": "properties: {text: {type: string}, stars: {type: integer}}"})
    stack.settle()
    assert sorted(sql.split('"')[1] for sql in stack.athena.statements) == [
        "note",
        "note_changes",
        "note_history",
    ]
    assert stack.deployment.query("SELECT stars FROM note").schema == pa.schema({"stars": pa.int64()})


def test_every_view_and_saved_query_runs(stack):
    views = [
        name for name, each in glue_tables(stack.output("Database")).items() if "ViewOriginalText" in each
    ]
    assert {"pages", "rejects", "records", "documents", "chunks_changes"} <= set(views)
    counts = " UNION ALL ".join(f'SELECT count(*) AS n FROM "{name}"' for name in views)
    assert len(stack.rows(counts)) == len(views)
    for name in stack.deployed.of_type("AWS::Athena::NamedQuery"):
        stack.rows(stack.deployed.properties(name)["QueryString"])


def test_a_bad_upload_is_reported_and_changes_nothing(stack, capsys):
    stack.deployment.publish_config()
    before = generation(stack), glue_tables(stack.output("Database")).keys()
    stack.upload({"maps/bad.example.yaml": "map: {feilds: []}"})
    stack.upload({"schemas/unused.yaml": "properties: {text: {type: string}}"})
    stack.settle()
    assert (generation(stack), glue_tables(stack.output("Database")).keys()) == before
    assert "maps/bad.example.yaml" in stack.functions["catalog"].log
    assert main(["reprocess", "--stack", stack.name]) == 2
    assert "feilds" in capsys.readouterr().err
    stack.run_schedule("tick")
    assert stack.metric("maintain", "ConfigRefused")[-1] == 1

    boto3.client("s3").delete_object(Bucket=stack.output("ConfigBucket"), Key="maps/bad.example.yaml")
    stack.settle()
    stack.run_schedule("tick")
    assert stack.metric("maintain", "ConfigRefused")[-1] == 0
    assert "unused" in glue_tables(stack.output("Database"))


def test_a_file_uploaded_to_the_wrong_place_is_named_in_the_log(stack):
    stack.upload({"config/maps/shop.example.yaml": QUICK})
    stack.settle()
    assert "config/maps/shop.example.yaml is not read" in stack.functions["catalog"].log


def test_push_uploads_nothing_that_the_stack_would_refuse(stack, tmp_path, capsys):
    assert push(stack, tmp_path, {"schemas/typed.yaml": "properties: {n: {type: integer}}"}) == 0
    before = stack.deployment.read_config()
    changed = "properties: {n: {type: string}}"
    assert push(stack, tmp_path, {"schemas/typed.yaml": changed}) == 2
    assert "from integer to string" in capsys.readouterr().err
    assert push(stack, tmp_path / "empty", {"notes/readme.txt": ""}, "--delete") == 2
    with pytest.raises(ConfigError, match="from integer to string"):
        stack.deployment.write_config(
            {"schemas/typed.yaml": changed.encode(), "maps/new.example.yaml": QUICK.encode()}
        )
    assert stack.deployment.read_config() == before
    stack.deployment.publish_config()


def test_push_removes_files_only_when_asked(stack, tmp_path, capsys):
    stack.upload({"maps/old.example.yaml": QUICK})
    kept = {
        name: data.decode() for name, data in stack.deployment.read_config().items() if "old." not in name
    }
    assert push(stack, tmp_path, {**kept, "maps/other.example.yaml": QUICK}) == 0
    assert "kept    maps/old.example.yaml" in capsys.readouterr().out
    assert push(stack, tmp_path, {}, "--delete") == 0
    assert not Snapshots(stack.deployment.ports).current().config.host("old.example").file


def test_push_reports_a_catalog_that_fails_and_succeeds_once_it_is_mended(stack, tmp_path, capsys):
    def refuse(call, _):
        if call.operation == "CreateTable" and call.service == "glue":
            return json_response(
                {"__type": "AccessDeniedException", "Message": "no Lake Formation grant"}, 400
            )
        return None

    files = {"schemas/late.yaml": "properties: {n: {type: integer}}"}
    with stack.server.intercepting(refuse):
        assert push(stack, tmp_path, files) == 1
        stack.settle(allow_failures=True)
    assert "no Lake Formation grant" in capsys.readouterr().err
    assert push(stack, tmp_path, files) == 0
    assert stack.rows("SELECT n FROM late") == []
    stack.deployment.redrive()
    stack.settle()


def test_a_dead_letter_comes_back_as_the_same_job_and_its_batch_is_not_held_up(stack):
    def break_one(call, _):
        if call.operation in ("PutItem", "BatchWriteItem") and doomed.encode() in call.body:
            return json_response({"__type": "ValidationException"}, 400)
        return None

    with Site({"*": "<p>Fine</p>"}, host="127.0.0.4") as site:
        stack.pause()
        doomed, other = stack.send(site.url("/a")), stack.send(site.url("/b"))
        with stack.server.intercepting(break_one):
            stack.resume()
            stack.settle(allow_failures=True)
        assert site.paths == ["/b"] and has_ended(stack.deployment.ports, other)
        assert sum(stack.metric("intake", "FailedMessages")) == 5
        assert stack.deployment.redrive() == 1
        stack.settle()
    assert statuses(stack, doomed) == {site.url("/a"): ("ok", None)}


def test_a_message_may_name_a_list_in_s3_and_a_missing_one_gets_a_reason(stack):
    lists = f"s3://{stack.output('LakeBucket')}/lists"
    with Site({"*": "<p>Fine</p>"}, host="127.0.0.5") as site:
        stack.deployment.ports.objects.put("lists/my urls.txt", site.url("/listed").encode())
        job_id = stack.send(f"{lists}/my urls.txt\n{lists}/none.txt")
        stack.settle()
    found = statuses(stack, job_id)
    assert found.pop(site.url("/listed")) == ("ok", None)
    assert [(status, "does not exist" in reason) for status, reason in found.values()] == [("failed", True)]


def test_a_secret_header_comes_from_secrets_manager(stack):
    boto3.client("secretsmanager").create_secret(Name="pagelake/key", SecretString="hunter2")
    stack.upload({"maps/127.0.0.6.yaml": 'fetch: {headers: {X-Key: "${secretsmanager:pagelake/key}"}}'})
    stack.settle()
    stack.functions["fetch"].close()  # Rather than wait for its cached snapshot to age.
    with Site({"/": "<p>Members only</p>"}, host="127.0.0.6") as site:
        stack.send(site.url("/"))
        stack.settle()
    assert site.visits[-1].headers["x-key"] == "hunter2"
    assert not any("hunter2" in function.log for function in stack.functions.values())


def test_a_recurring_job_runs_once_a_tick_and_an_unhealthy_host_is_counted(stack):
    ports = stack.deployment.ports
    with Site({"*": Reply("Gone fishing", 403), "/robots.txt": Reply("", 404)}, host="127.0.0.7") as site:
        urls = [site.url(f"/{number}") for number in range(3)]
        stack.upload(
            {
                "pagelake.yaml": json.dumps(
                    {"jobs": {"nightly": {"schedule": "rate(9999 days)", "urls": urls}}}
                )
            }
        )
        stack.settle()
        stack.functions["maintain"].close()
        stack.run_schedule("tick")
        for _ in range(2):  # As if a tick had passed, and the first look had died before noting it.
            update(ports.state, "schedules", "nightly", lambda value: value | {"tick": 0})
            stack.run_schedule("tick")
        stack.settle()
    [job] = [job for job in recent_jobs(ports.state) if job.name == "nightly"]
    assert sorted(site.paths) == ["/0", "/1", "/2"]

    stack.age(job.id)
    stack.run_schedule("tick")
    assert load_job(ports.state, job.id).ended_at
    for _ in range(2):
        stack.run_schedule("health")
    assert stack.functions["maintain"].log.count("127.0.0.7 is unhealthy") == 1
    assert sum(stack.metric("maintain", "UnhealthyHosts")) >= 1


def test_the_model_function_answers_for_extraction(stack):
    with Site(shop.pages(), host="127.0.0.8") as site:
        shop.ask_claude(stack, site)
    assert stack.rows("SELECT calls FROM model_usage") == [{"calls": 1}]


def test_a_map_is_learned_checked_tried_repaired_and_exported_on_the_stack(stack, tmp_path, capsys):
    def command(*words):
        capsys.readouterr()
        code = main([*map(str, words), "--stack", stack.name, "--config", str(tmp_path / "unused")])
        out, err = capsys.readouterr()
        assert code == 0, err
        return out

    def pages(markup):
        return {f"/{n}": markup.format(f"Lamp number {n}", f"${n}.50") for n in range(1, 7)}

    before = "<h1>{}</h1><p>Price: <b class=price>{}</b></p>"
    with Site(pages(before), host="127.0.0.9") as site:
        first, urls = site.url("/1"), list(map(site.url, site.pages))
        examples = ["--example", "title=Lamp number 1", "--example", "listPrice=1.50"]
        command(
            "learn", first, *examples, "--schema", "lamp", "--allow-private", "--render", "never", "--save"
        )
        command("check")
        assert json.loads(command("parse", first, "--allow-private"))["record"]["listPrice"] == 1.5
        options = {"stack": stack.name, "rate": 0, "render": "never"}
        assert pagelake.run(urls, **options).rows == 6
        site.pages = pages(before.replace("b class=price", "i class=cost").replace("/b", "/i"))
        assert pagelake.run(urls, **options).exit_code == 1
    command("repair", "127.0.0.9", "--apply")
    sql = "SELECT sum(listPrice) AS total FROM lamp_history"
    assert pagelake.query(sql, stack=stack.name).to_pylist() == [{"total": 2 * 24}]
    command("export", tmp_path / "lamps.jsonl", "--table", "lamp")
    assert len((tmp_path / "lamps.jsonl").read_text().splitlines()) == 6
    command("export", tmp_path / "documents", "--host", "127.0.0.2")
    assert any("No map yet." in path.read_text() for path in (tmp_path / "documents").rglob("*.md"))


def test_the_role_check_can_fail(stack):
    fetch = roles.statements(stack.deployed, "FetchFunction")
    calls = [call for call in stack.calls if call.operation == "PutObject"]
    verdicts = {
        (call.parameters["Key"].partition("/")[0], roles.is_allowed(fetch, *need))
        for call in calls
        for need in roles.needs(stack.deployed, call)
    }
    assert verdicts >= {("raw", True), ("tables", False), ("catalog", False)}


def test_a_result_is_read_across_pages(stack):
    rows = stack.rows("SELECT 'n' AS n, x FROM UNNEST(sequence(1, 2100)) AS t (x) ORDER BY x")
    assert rows == [{"n": "n", "x": number} for number in range(1, 2101)]


def test_values_keep_their_types(stack):
    [row] = stack.rows(
        """SELECT TRUE AS yes, 9007199254740993 AS big, 1.10 AS money, 0.1e0 AS ratio, '' AS empty,
        CAST(NULL AS varchar) AS nothing, DATE '2027-01-02' AS day,
        TIMESTAMP '2027-01-02 03:04:05.678' AS at_,
        ARRAY['a, b', 'null', NULL, '[é]'] AS texts, CAST(ARRAY[] AS array(bigint)) AS none,
        CAST(ROW('x=1, y', ARRAY[DATE '2027-01-03']) AS row(name varchar, days array(date))) AS nested,
        MAP(ARRAY[1], ARRAY[2.5e0]) AS pairs; -- the end"""
    )
    assert row == {
        "yes": True,
        "big": 9007199254740993,
        "money": Decimal("1.10"),
        "ratio": 0.1,
        "empty": "",
        "nothing": None,
        "day": date(2027, 1, 2),
        "at_": datetime.fromisoformat("2027-01-02 03:04:05.678"),
        "texts": ["a, b", "null", None, "[é]"],
        "none": [],
        "nested": {"name": "x=1, y", "days": [date(2027, 1, 3)]},
        "pairs": [(1, 2.5)],
    }


@pytest.mark.parametrize(
    ("ending", "kept"),
    [
        ("ORDER BY x DESC;", "DESC OFFSET 0"),
        ("ORDER BY x LIMIT 2 -- (", "LIMIT 2"),
        ("WHERE 'order by' > ''", "''"),
    ],
)
def test_the_order_of_a_query_with_nested_columns_is_kept(stack, ending, kept):
    stack.rows(f"SELECT ARRAY[x] AS xs FROM (VALUES 1, 2) AS t (x) {ending}")
    assert f"{kept}\n)" in stack.athena.statements[-1]


@pytest.mark.parametrize(
    ("type", "text", "value"),
    [
        ('row("a ""b" decimal(4,2), c varchar(3))', '[1.10, "x"]', {'a "b': Decimal("1.10"), "c": "x"}),
        ("row(integer, timestamp(3))", '{"":1,"":null}', {"field0": 1, "field1": None}),
        ("array(double)", '["Infinity", 1.0E3]', [float("inf"), 1000.0]),
        (
            "timestamp(3) with time zone",
            "2027-07-01 12:00:00.000 Europe/Berlin",
            datetime(2027, 7, 1, 10, tzinfo=UTC),
        ),
        (
            "timestamp(3) with time zone",
            "2027-07-01 12:00:00.000 -01:30",
            datetime(2027, 7, 1, 13, 30, tzinfo=UTC),
        ),
        ("varbinary", "00 ff", b"\0\xff"),
    ],
)
def test_forms_that_only_trino_prints_are_read(type, text, value):
    assert pa.scalar(decode(text, parse_type(type)), parse_type(type)).as_py() == value


@pytest.mark.parametrize("sql", ["SELECT FROM WHERE (", "SELECT nothing FROM pages", " -- ;"])
def test_a_wrong_query_is_the_users_mistake(stack, sql):
    with pytest.raises(UsageError):
        stack.rows(sql)


def answering(*statuses):
    remaining = list(statuses)

    def intercept(call, _):
        if call.operation == "GetQueryExecution" and remaining:
            return json_response({"QueryExecution": {"Status": remaining.pop(0)}})
        return None

    return intercept


def test_a_query_is_awaited_and_run_again_if_compaction_took_a_file(stack):
    gone = {"State": "FAILED", "StateChangeReason": "HIVE_CANNOT_OPEN_SPLIT: Error opening Hive split"}
    with stack.server.intercepting(answering({"State": "QUEUED"}, {"State": "RUNNING"}, gone)):
        assert stack.rows("SELECT 1 AS n") == [{"n": 1}]


def test_a_query_past_the_scan_limit_says_so(stack):
    cancelled = {"State": "CANCELLED", "StateChangeReason": "Bytes scanned limit was exceeded"}
    with stack.server.intercepting(answering(cancelled)), pytest.raises(PagelakeError, match="scanned limit"):
        stack.rows("SELECT 1")


def test_an_unknown_stack_is_named(stack, capsys):
    assert main(["query", "--stack", "nowhere", "SELECT 1"]) == 2
    assert "no stack nowhere in us-east-1" in capsys.readouterr().err
