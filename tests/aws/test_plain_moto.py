"""The template as anyone would deploy it on moto: mocks in this process, and no Glue or Athena resources."""

import io
import json
import re
import runpy
from types import SimpleNamespace

import boto3
import pyarrow.parquet as pq
import pytest
from moto import mock_aws

from pagelake.aws.stack import Stack
from tests.aws import shop
from tests.support.site import Site
from tests.support.template import ROOT, empty_zip, transformed

CONTEXT = SimpleNamespace(
    function_name="test",
    memory_limit_in_mb=128,
    invoked_function_arn="test",
    aws_request_id="test",
    get_remaining_time_in_millis=lambda: 30_000,
)


@pytest.fixture
def stack(monkeypatch):
    template = transformed()
    # moto would run a mapping's function in Docker.
    resources = {k: v for k, v in template["Resources"].items() if "EventSourceMapping" not in v["Type"]}
    text = json.dumps(template | {"Resources": resources})
    monkeypatch.delenv("AWS_ENDPOINT_URL", raising=False)
    with mock_aws(config={"core": {"reset_boto3_session": False}}):
        s3, functions = boto3.client("s3"), boto3.client("lambda")
        s3.create_bucket(Bucket="artifacts")
        for key in re.findall(r'"S3Key": "(.*?)"', text):
            s3.put_object(Bucket="artifacts", Key=key, Body=empty_zip())
        private = {"ParameterKey": "AllowPrivateAddresses", "ParameterValue": "true"}
        boto3.client("cloudformation").create_stack(
            StackName="plain", TemplateBody=text, Parameters=[private], Capabilities=["CAPABILITY_IAM"]
        )
        for function in functions.list_functions()["Functions"]:
            for name, value in function["Environment"]["Variables"].items():
                monkeypatch.setenv(name, value)
        yield Stack("plain")


def invoke(name, *bodies):
    records = [{"messageId": f"id{number}", "body": body} for number, body in enumerate(bodies)]
    handler = runpy.run_path(str(ROOT / "functions" / name / "app.py"))["handler"]
    assert handler({"Records": records}, CONTEXT) == {"batchItemFailures": []}


@pytest.mark.filterwarnings("ignore:Tried to parse")
def test_imported_handlers_land_rows_and_the_tables_follow_once_glue_and_athena_are_there(stack):
    def verdict():
        invoke("catalog", "{}")
        return stack.uploads.verdict()

    objects = stack.ports.objects
    stack.uploads.write({name: text.encode() for name, text in shop.FILES.items()}, ())
    assert verdict().message.endswith("the Glue database pagelake does not exist")
    with Site(shop.pages()) as site:
        invoke("intake", "\n".join(site.url(f"/products/{number}") for number in (1, 2, 3)))
        [message] = boto3.client("sqs").receive_message(QueueUrl=stack.resources.queues["fetch"])["Messages"]
        invoke("fetch", message["Body"])
    invoke("extract", *(json.dumps({"bundle": each.key}) for each in objects.list("raw/")))
    files = [io.BytesIO(objects.get(each.key)) for each in objects.list("tables/product/")]
    assert sorted(sku for file in files for sku in pq.read_table(file)["sku"].to_pylist()) == [
        "K1",
        "K2",
        "K3",
    ]

    boto3.client("glue").create_database(DatabaseInput={"Name": "pagelake"})
    assert verdict().message.endswith("the Athena workgroup plain does not exist")
    boto3.client("athena").create_work_group(Name="plain")
    assert verdict().outcome == "accepted"
