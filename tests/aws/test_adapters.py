"""What the services do only under load or on a bad network. The contract suite covers the rest."""

import json
import os
import pickle

import boto3
import pytest
from werkzeug import Response

from pagelake.aws.clients import AwsError
from pagelake.aws.events import extract_bodies
from pagelake.errors import MissingObjectError, PagelakeError, UsageError
from pagelake.ports import Item, scan_all, update
from tests.support.aws import aws_resources, take
from tests.support.moto_server import json_response, moto_server


@pytest.fixture(scope="module")
def resources():
    with aws_resources() as resources:
        yield resources


@pytest.fixture(scope="module")
def ports(resources):
    return resources.ports()


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    monkeypatch.setattr("pagelake.aws.clients.random.uniform", lambda *_: 0)


@pytest.fixture
def answer():
    """`answer(operation, respond, times)` has `respond(call, forward)` answer the next calls."""
    with moto_server() as server:
        rules = []

        def intercept(call, forward):
            for rule in rules:
                if rule["operation"] == call.operation and rule["times"]:
                    rule["times"] -= 1
                    return rule["respond"](call, forward)
            return None

        def add(operation, respond, times=1):
            rules.append({"operation": operation, "respond": respond, "times": times})

        with server.intercepting(intercept):
            yield add
        assert all(rule["times"] <= 0 for rule in rules), "a fault was never met"


def lose_the_answer(call, forward):
    forward()
    return json_response({"__type": "InternalServerError"}, 500)


def s3_error(code, status):
    return lambda *_: Response(f"<Error><Code>{code}</Code><Message>No</Message></Error>", status)


def test_a_create_whose_answer_was_lost_still_succeeds(ports, answer):
    answer("PutItem", lose_the_answer)
    item = Item("lost", "create", {"n": 1})
    assert ports.state.create_many([item]) == [item]
    assert ports.state.get("lost", "create") == item


def test_an_update_whose_answer_was_lost_is_applied_once(ports, answer):
    ports.state.put_many([Item("lost", "count", {"n": 0})])
    answer("PutItem", lose_the_answer)
    assert update(ports.state, "lost", "count", lambda value: {"n": value["n"] + 1}) == {"n": 1}


def test_a_lost_answer_is_recognised_after_another_writer_has_followed(ports, answer):
    def add_one():
        return update(ports.state, "lost", "raced", lambda value: {"n": value.get("n", 0) + 1})

    def lose_and_follow(call, forward):
        response = lose_the_answer(call, forward)
        add_one()
        return response

    answer("PutItem", lose_and_follow)
    add_one()
    assert ports.state.get("lost", "raced").value == {"n": 2}


def test_a_retry_does_not_claim_another_writers_item(ports, answer):
    ports.state.put_many([Item("lost", "taken", {})])
    answer("PutItem", lose_the_answer)
    assert not ports.state.replace(Item("lost", "taken", {}), None)


def test_a_delete_whose_answer_was_lost_still_succeeds(ports, answer):
    ports.state.put_many([item := Item("lost", "delete", {})])
    answer("DeleteItem", lose_the_answer)
    assert ports.state.delete_if("lost", "delete", item.version)
    assert not ports.state.delete_if("lost", "delete", item.version)


def test_unprocessed_writes_and_reads_are_sent_again(ports, resources, answer):
    table = resources.state_table

    def write_two(call, forward):
        requests = call.parameters["RequestItems"][table]
        assert len(requests) <= 25
        forward(json.dumps({"RequestItems": {table: requests[:2]}}).encode())
        return json_response({"UnprocessedItems": {table: requests[2:]} if requests[2:] else {}})

    def read_five(call, forward):
        request = call.parameters["RequestItems"][table]
        keys = request["Keys"]
        assert len(keys) <= 100 and request["ConsistentRead"]
        found = forward(json.dumps({"RequestItems": {table: {"Keys": keys[:5]}}}).encode()).get_data()
        return json_response(json.loads(found) | {"UnprocessedKeys": {table: {"Keys": keys[5:]}}})

    answer("BatchWriteItem", write_two, 12)
    answer("BatchGetItem", read_five, 15)
    items = [Item("throttled", f"{number:03}", {"n": number}) for number in range(130)]
    ports.state.put_many(items)
    found = ports.state.get_many([("throttled", item.key) for item in items] * 2)
    assert sorted(found.values(), key=lambda item: item.key) == items


def test_a_batch_that_is_never_processed_is_an_error(ports, answer):
    answer(
        "BatchWriteItem",
        lambda call, _: json_response({"UnprocessedItems": call.parameters["RequestItems"]}),
        -1,
    )
    with pytest.raises(AwsError, match="DynamoDB still left"):
        ports.state.put_many([Item("never", "a", {})])


def test_a_scan_reads_on_past_a_full_page(ports):
    ports.state.put_many(
        [Item("large", str(number), {"x": "x" * 250_000}, due=str(number)) for number in range(7)]
    )
    assert [item.key for item in ports.state.scan("large", limit=6)] == list("012345")
    assert [item.key for item in ports.state.scan_due("large")] == list("0123456")


def test_keys_longer_than_dynamodb_allows_stay_apart(ports):
    items = [Item("p" * 3000, "é" * 2000 + tail, {"tail": tail}, due="d" * 2000 + tail) for tail in "ab"]
    assert ports.state.create_many(items) == items
    assert sorted(scan_all(ports.state, "p" * 3000, "é"), key=lambda item: item.key) == items
    first, second = ports.state.scan_due("p" * 3000)
    assert ports.state.scan_due("p" * 3000, after=first.due) == [second]


def test_expiry_is_a_number_of_whole_seconds(ports, resources):
    ports.state.put_many([Item("ttl", "a", {}, expires=4102444800.25)])
    key = {"pk": {"S": "ttl"}, "sk": {"S": "a"}}
    stored = boto3.client("dynamodb").get_item(TableName=resources.state_table, Key=key)["Item"]
    assert stored["expires"] == {"N": "4102444801"}


def test_batches_keep_within_the_count_and_size_limits(ports, answer):
    batches = []

    def note(call, _):
        batches.append([entry["MessageBody"] for entry in call.parameters["Entries"]])
        return json_response({"Successful": []})

    answer("SendMessageBatch", note, -1)
    bodies = [f"{number}" for number in range(25)] + [f"{number}" + "é" * 200_000 for number in range(5)]
    ports.queues.send("model", bodies)
    assert sorted(body for batch in batches for body in batch) == sorted(bodies)
    assert all(len(batch) <= 10 and len("".join(batch).encode()) <= 2**20 for batch in batches)
    with pytest.raises(UsageError, match="over SQS's limit"):
        ports.queues.send("model", ["é" * 600_000])


def test_only_the_failed_messages_of_a_batch_are_sent_again(ports, answer):
    def fail_the_last(call, forward):
        *accepted, last = call.parameters["Entries"]
        forward(json.dumps(call.parameters | {"Entries": accepted}).encode())
        return json_response({"Failed": [{"Id": last["Id"], "SenderFault": False, "Code": "InternalError"}]})

    answer("SendMessageBatch", fail_the_last)
    ports.queues.send("fetch", ["a", "b", "c"])
    assert sorted(take(ports, "fetch")) == ["a", "b", "c"]


def test_a_refused_message_is_an_error(ports, answer):
    failure = {"Id": "0", "SenderFault": True, "Code": "InvalidMessageContents"}
    answer("SendMessageBatch", lambda *_: json_response({"Failed": [failure]}))
    with pytest.raises(AwsError, match="InvalidMessageContents"):
        ports.queues.send("fetch", ["a"])


def test_json_with_characters_that_sqs_refuses_keeps_its_meaning(ports):
    ports.queues.send("urls", [json.dumps({"text": "a\ufffe\uffff"}, ensure_ascii=False)])
    [body] = take(ports, "urls")
    assert body.isascii() and json.loads(body) == {"text": "a\ufffe\uffff"}


def cut_short(call, forward):
    whole = forward()
    return Response(iter([whole.get_data()[:300_000]]), whole.status, whole.headers)


@pytest.mark.parametrize(
    "read", [lambda objects: objects.get("cut", 5), lambda objects: b"".join(objects.open("cut", 5))]
)
def test_a_download_that_breaks_off_is_resumed(ports, answer, read):
    ports.objects.put("cut", data := os.urandom(900_000))
    answer("GetObject", cut_short, 2)
    assert read(ports.objects) == data[5:]


def test_a_download_is_not_resumed_in_a_replaced_object(ports, answer):
    ports.objects.put("replaced", b"a" * 900_000)
    answer("GetObject", cut_short)
    stream = ports.objects.open("replaced")
    ports.objects.put("replaced", b"b" * 900_000)
    with pytest.raises(AwsError, match="PreconditionFailed"):
        stream.read()


def test_a_list_that_may_not_be_read_is_the_users_to_mend(ports, answer):
    answer("GetObject", s3_error("AccessDenied", 403))
    with pytest.raises(UsageError, match="ListBucket parameter"):
        ports.objects.open("s3://elsewhere/urls.txt")
    for address in ("s3://bucket", "s3://bucket/", "s3://a b/c", "s3:///c"):
        with pytest.raises(UsageError, match="does not name a bucket and an object"):
            ports.objects.open(address)
    with pytest.raises(MissingObjectError):
        ports.objects.open("s3://no-such-bucket/urls.txt")


def test_an_outage_is_never_taken_for_a_fault_of_the_input(ports, answer):
    answer("GetObject", s3_error("SlowDown", 503), -1)
    with pytest.raises(AwsError) as raised:
        ports.objects.open("s3://elsewhere/urls.txt")
    assert not isinstance(raised.value, PagelakeError)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_objects_that_a_delete_left_behind_are_tried_again_or_reported(ports, answer):
    def leave(code):
        error = f"<Error><Key>left</Key><Code>{code}</Code><Message>{code}</Message></Error>"
        return lambda *_: Response(f"<DeleteResult>{error}</DeleteResult>")

    ports.objects.put("left", b"")
    answer("DeleteObjects", leave("AccessDenied"))
    with pytest.raises(AwsError, match="did not delete left"):
        ports.objects.delete(["left"])
    answer("DeleteObjects", leave("InternalError"))
    ports.objects.delete(["left"])
    assert not ports.objects.exists("left")


def test_a_listing_follows_its_pages(ports, monkeypatch):
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "2")
    for name in ["a", "b", "c", "d/", "e", "f"]:
        ports.objects.put(f"paged/{name}", b"")
    assert [each.key[-1] for each in ports.objects.list("paged/", after="paged/a")] == list("bcef")


def test_s3_events_name_their_keys_decoded():
    def event(*keys):
        return json.dumps({"Records": [{"s3": {"object": {"key": key}}} for key in keys]})

    assert extract_bodies(event("raw/a+b%2B%C3%A9.warc", "raw/folder/")) == [
        json.dumps({"bundle": "raw/a b+é.warc"})
    ]
    assert extract_bodies('{"Service": "Amazon S3", "Event": "s3:TestEvent"}') == []
    assert extract_bodies('{"bundle": "raw/a+b"}') == ['{"bundle": "raw/a+b"}']


def test_secrets_are_read_by_name_and_key_and_never_quoted(ports):
    boto3.client("secretsmanager").create_secret(Name="pagelake/shop", SecretString='{"token": "hunter2"}')
    assert ports.read_secret("secretsmanager:pagelake/shop#token") == "hunter2"
    for reference in ("secretsmanager:pagelake/shop#other", "secretsmanager:pagelake/none", "env:NOT_SET"):
        with pytest.raises(PagelakeError) as raised:
            ports.read_secret(reference)
        assert "hunter2" not in str(raised.value)


def test_the_roles_credentials_are_no_secret_to_refer_to(ports):
    with pytest.raises(PagelakeError, match="is not given out"):
        ports.read_secret("env:AWS_SECRET_ACCESS_KEY")
