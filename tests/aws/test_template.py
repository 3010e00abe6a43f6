"""What moto cannot show, read off the transformed template."""

import json
import re
import tomllib

import pytest
import yaml

from deploy.sizes import LIMIT_MIB, check_sizes
from pagelake import tuning
from pagelake.aws.uploads import LEASE_SECONDS
from pagelake.maintain.sweep import PATIENCE_SECONDS
from tests.support.template import ROOT, transformed


def of_type(type):
    return {name: each for name, each in transformed()["Resources"].items() if each["Type"] == f"AWS::{type}"}


def properties(name):
    return transformed()["Resources"][name]["Properties"]


def test_buckets_are_private_encrypted_and_retained():
    assert len(of_type("S3::Bucket")) == len(of_type("S3::BucketPolicy")) == 3
    for bucket in of_type("S3::Bucket").values():
        assert list(bucket["Properties"]["PublicAccessBlockConfiguration"].values()) == [True] * 4
        assert bucket["Properties"]["BucketEncryption"]
        assert bucket["DeletionPolicy"].startswith("Retain") and bucket["UpdateReplacePolicy"] == "Retain"


def test_every_queue_is_wired_as_lambda_advises_and_watched():
    mappings = [each["Properties"] for each in of_type("Lambda::EventSourceMapping").values()]
    assert 2 * len(mappings) == len(of_type("SQS::Queue")) == 12
    for mapping in mappings:
        name, function = (
            mapping["EventSourceArn"]["Fn::GetAtt"][0],
            properties(mapping["FunctionName"]["Ref"]),
        )
        queue, window = properties(name), mapping.get("MaximumBatchingWindowInSeconds", 0)
        dead_letters = queue["RedrivePolicy"]["deadLetterTargetArn"]["Fn::GetAtt"][0]
        assert queue["VisibilityTimeout"] >= 6 * function["Timeout"] + window
        assert mapping["BatchSize"] <= 10 or window >= 1
        assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
        assert mapping["ScalingConfig"]["MaximumConcurrency"] and function["RecursiveLoop"] == "Allow"
        assert properties(dead_letters)["MessageRetentionPeriod"] > queue["MessageRetentionPeriod"]
        assert f'"{dead_letters}"' in json.dumps(properties("DeadLettersAlarm"))
        assert f'"{name}"' in json.dumps(properties("QueueAgeAlarm"))


def test_the_codes_leases_outlast_the_functions():
    assert properties("CatalogFunction")["Timeout"] <= LEASE_SECONDS
    assert all(
        each["Properties"]["Timeout"] < PATIENCE_SECONDS for each in of_type("Lambda::Function").values()
    )


def test_functions_keep_freed_memory_as_our_other_processes_do():
    for function in of_type("Lambda::Function").values():
        variables = function["Properties"]["Environment"]["Variables"]
        assert int(variables["MALLOC_MMAP_THRESHOLD_"]) == tuning.MMAP_BYTES
        assert int(variables["MALLOC_TRIM_THRESHOLD_"]) == tuning.TRIM_BYTES


def test_no_role_allows_every_action_or_every_resource():
    roles = [each["Properties"] for each in of_type("IAM::Role").values()]
    assert len(roles) == len(of_type("Lambda::Function")) == 7
    policies = [each["Properties"] for each in of_type("IAM::ManagedPolicy").values()]
    text = json.dumps([*policies, *(role["Policies"] for role in roles)])
    assert not re.search(r'"(\w+:\w*)?\*"', text)
    assert all("Ref" in policy for role in roles for policy in role["ManagedPolicyArns"])


def test_every_alarm_tells_the_topic():
    alarms = of_type("CloudWatch::Alarm").values()
    assert [each["Properties"]["AlarmActions"] for each in alarms] == [[{"Ref": "AlarmTopic"}]] * 5


def test_the_dashboard_is_json_with_whole_metrics():
    for widget in json.loads(properties("Dashboard")["DashboardBody"]["Fn::Sub"])["widgets"]:
        assert widget["type"] == "log" or widget["properties"]["metrics"][0][0] != "..."


def test_every_function_has_a_sample_event():
    functions = {path.parent.name for path in ROOT.glob("functions/*/app.py")}
    assert functions == {path.stem for path in ROOT.glob("events/*.json")}
    assert {f"{name.title()}Function" for name in functions} == of_type("Lambda::Function").keys()


def test_every_dependency_is_in_a_layer_or_known_to_be_the_laptops():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["embeddings"]]
    lines = [
        line for path in ROOT.glob("layers/*/requirements.txt") for line in path.read_text().splitlines()
    ]
    layered = {line for line in lines if not line.startswith("#")}
    assert {re.match(r"[\w\[\]-]+", each)[0] for each in wanted} == layered | {"duckdb", "tqdm", "uvloop"}


def test_the_manual_names_every_parameter():
    manual = (ROOT / "docs/aws.md").read_text()
    assert [name for name in transformed()["Parameters"] if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(("extra", "exit_code"), [(0, 0), (1, 1)])
def test_the_size_check_adds_a_functions_layers(tmp_path, extra, exit_code):
    function = {"Type": "AWS::Serverless::Function", "Properties": {"Layers": [{"Ref": "Layer"}]}}
    (tmp_path / "template.yaml").write_text(yaml.dump({"Resources": {"Function": function}}))
    for name, size in [("Function", extra), ("Layer/python", LIMIT_MIB * 2**20)]:
        (tmp_path / name).mkdir(parents=True)
        with (tmp_path / name / "file").open("wb") as file:
            file.truncate(size)
    assert check_sizes(tmp_path) == exit_code
