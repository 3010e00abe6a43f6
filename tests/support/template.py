"""template.yaml as SAM transforms it, deployed on moto."""

import copy
import fcntl
import functools
import io
import json
import re
import subprocess
import zipfile
from pathlib import Path

import boto3

ROOT = Path(__file__).parents[2]
ACCOUNT, REGION = "123456789012", "us-east-1"

_NOTHING = object()
# moto invokes a mapping's function inside the call that sends the message, and a schedule's never.
_PUMPED = ("AWS::Lambda::EventSourceMapping", "AWS::Events::Rule", "AWS::Lambda::Permission")
# It passes over these, and then cannot resolve a reference to them.
_SKIPPED = (
    *("AWS::Glue::", "AWS::Athena::", "AWS::CloudWatch::"),
    *("AWS::Lambda::EventInvokeConfig", "AWS::SQS::QueuePolicy", "AWS::S3::BucketPolicy"),
)


@functools.cache
def transformed():
    """Sets up the SAM CLI if need be."""
    target = ".aws-sam/transformed.json"
    with (ROOT / "template.yaml").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run(["make", "-s", "-f", "deploy.mk", target], cwd=ROOT, check=True)
    return json.loads((ROOT / target).read_text())


class Deployed:
    def __init__(self, name, parameters):
        self.name, self.template = name, transformed()
        defaults = {key: str(value["Default"]) for key, value in self.template["Parameters"].items()}
        pseudo = {
            "AWS::StackName": name,
            "AWS::AccountId": ACCOUNT,
            "AWS::Region": REGION,
            "AWS::Partition": "aws",
        }
        self._refs = {**defaults, **parameters, **pseudo, "AWS::NoValue": _NOTHING}
        self._refs["Database"] = self.properties("Database")["DatabaseInput"]["Name"]
        self._refs["Workgroup"] = self.resolve(self.template["Resources"]["Workgroup"]["Properties"]["Name"])
        # moto's reference to a layer is not its ARN.
        self._core_layer = self.template["Outputs"]["Release"]["Value"]["Fn::Sub"].strip("${}")
        self._refs[self._core_layer] = f"arn:aws:lambda:{REGION}:{ACCOUNT}:layer:{name}-core:1"
        self._create(parameters)
        self._add_what_moto_drops()

    def of_type(self, type):
        return [name for name, resource in self.template["Resources"].items() if resource["Type"] == type]

    def properties(self, name):
        return self.resolve(self.template["Resources"][name]["Properties"])

    def resolve(self, value):
        """A part of the template with its intrinsic functions evaluated."""
        match value:
            case {"Ref": name}:
                return self._refs[name]
            case {"Fn::GetAtt": [name, attribute]}:
                return self._refs[f"{name}.{attribute}"]
            case {"Fn::Sub": text}:
                return re.sub(r"\$\{(.*?)\}", lambda found: self._refs[found[1]], text)
            case {"Fn::If": [condition, then, otherwise]}:
                return self.resolve(
                    then if self.resolve(self.template["Conditions"][condition]) else otherwise
                )
            case {"Fn::Equals": [left, right]}:
                return self.resolve(left) == self.resolve(right)
            case {"Fn::Not": [condition]}:
                return not self.resolve(condition)
            case dict():
                return {key: self.resolve(each) for key, each in value.items()}
            case list():
                return [each for each in map(self.resolve, value) if each is not _NOTHING]
        return value

    def _create(self, parameters):
        template = copy.deepcopy(self.template)
        resources = template["Resources"]
        template["Resources"] = {
            k: v for k, v in resources.items() if not v["Type"].startswith(_PUMPED + _SKIPPED)
        }
        del template["Outputs"]["Dashboard"]
        template["Outputs"]["Release"]["Value"] = self._refs[self._core_layer]
        for resource in template["Resources"].values():
            resource.pop("DependsOn", None)
        text = json.dumps(template)
        for name in ("Database", "Workgroup"):
            text = text.replace(json.dumps({"Ref": name}), json.dumps(self._refs[name]))
            text = text.replace(f"${{{name}}}", self._refs[name])
        s3, cloudformation = boto3.client("s3"), boto3.client("cloudformation")
        s3.create_bucket(Bucket="artifacts")
        for key in re.findall(r'"S3Key": "(.*?)"', text):
            s3.put_object(Bucket="artifacts", Key=key, Body=empty_zip())
        cloudformation.create_stack(
            StackName=self.name,
            TemplateBody=text,
            Parameters=[{"ParameterKey": key, "ParameterValue": value} for key, value in parameters.items()],
            Capabilities=["CAPABILITY_IAM"],
        )
        for resource in cloudformation.list_stack_resources(StackName=self.name)["StackResourceSummaries"]:
            self._note(
                resource["LogicalResourceId"], resource["ResourceType"], resource["PhysicalResourceId"]
            )

    def _note(self, name, type, physical):
        short, here = physical.rpartition("/")[2], f"{REGION}:{ACCOUNT}"
        self._refs.setdefault(name, physical)
        self._refs[f"{name}.QueueName"] = short
        self._refs[f"{name}.Arn"] = {
            "AWS::S3::Bucket": f"arn:aws:s3:::{physical}",
            "AWS::SQS::Queue": f"arn:aws:sqs:{here}:{short}",
            "AWS::DynamoDB::Table": f"arn:aws:dynamodb:{here}:table/{physical}",
            "AWS::Logs::LogGroup": f"arn:aws:logs:{here}:log-group:{physical}:*",
        }.get(type, physical)

    def _add_what_moto_drops(self):
        boto3.client("glue").create_database(DatabaseInput=self.properties("Database")["DatabaseInput"])
        for bucket in self.of_type("AWS::S3::Bucket"):
            rules = (
                self.properties(bucket).get("NotificationConfiguration", {}).get("QueueConfigurations", ())
            )
            notifications = [
                {"QueueArn": rule["Queue"], "Events": [rule["Event"]]}
                | (
                    {"Filter": {"Key": {"FilterRules": rule["Filter"]["S3Key"]["Rules"]}}}
                    if "Filter" in rule
                    else {}
                )
                for rule in rules
            ]
            boto3.client("s3").put_bucket_notification_configuration(
                Bucket=self._refs[bucket], NotificationConfiguration={"QueueConfigurations": notifications}
            )


def empty_zip():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("app.py", "")
    return buffer.getvalue()
