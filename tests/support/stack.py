"""The whole stack on moto: the template's own wiring, and each real handler in a process of its own.

    with deployed_stack(tmp_path) as stack:
        main(["push", "--stack", stack.name, "--config", folder])
        main(["run", "--stack", stack.name, site.url("/")])
        stack.rows("SELECT * FROM pages")

Queues are pumped in the background. Leaving the block fails if a function has made a call that its role
does not allow. A stack costs some seconds, so share one within a module.
"""

import contextlib
import json
import os
import threading
import time
import uuid

import boto3
from moto.sqs.models import sqs_backends

from pagelake.aws.stack import Stack
from tests.support import roles
from tests.support.athena import Athena
from tests.support.code import from_source
from tests.support.moto_server import moto_server
from tests.support.runtime import InvocationError, Runtime
from tests.support.template import ACCOUNT, REGION, Deployed

_INHERITED = ("PATH", "HOME", "AWS_ENDPOINT_URL", "AWS_EC2_METADATA_DISABLED", "AWS_SECRET_ACCESS_KEY")


@contextlib.contextmanager
def deployed_stack(folder, *, twice=False, code=from_source, environment=None, **parameters):
    """`twice` delivers every message two times. `parameters` are the template's."""
    name = f"test-{uuid.uuid4().hex[:8]}"
    parameters = {"DatabaseName": name.replace("-", "_"), "AllowPrivateAddresses": "true", **parameters}
    with moto_server() as server:
        stack = PumpedStack(server, Deployed(name, parameters), folder / name, twice, code, environment or {})
        with server.intercepting(stack.athena), server.watching(stack.watch), contextlib.closing(stack):
            stack.resume()
            yield stack
    assert not stack.forbidden, f"calls that the template's roles do not allow: {sorted(stack.forbidden)}"


class PumpedStack:
    def __init__(self, server, deployed, folder, twice, code, environment):
        self.name, self.server, self.deployed = deployed.name, server, deployed
        self.deployment = Stack(self.name)
        self.functions = {
            name.removesuffix("Function").lower(): self._runtime(name, folder / name, code, environment)
            for name in deployed.of_type("AWS::Lambda::Function")
        }
        self.athena = Athena(self.output("Workgroup"), folder)
        self.calls = []
        """The functions' AWS calls."""
        self.deliveries = []
        """Each (function, event) taken from a queue."""
        self.gathers = False
        """Whether to wait out each queue's batching window."""
        self.failures = []
        self.forbidden = set()
        self._twice, self._sqs = twice, boto3.client("sqs")
        self._roles = {name: roles.statements(deployed, f"{name.title()}Function") for name in self.functions}
        self._stopping, self._pumps = threading.Event(), []

    def output(self, name):
        return self.deployed.resolve(self.deployed.template["Outputs"][name]["Value"])

    def send(self, body):
        """As `aws sqs send-message`. Returns the message's id, which is the job's."""
        return self._sqs.send_message(QueueUrl=self.output("UrlsQueue"), MessageBody=body)["MessageId"]

    def upload(self, files):
        """As `aws s3 cp` to the config bucket."""
        for key, text in files.items():
            self.deployment.clients.s3.call(
                "put_object", Bucket=self.output("ConfigBucket"), Key=key, Body=text
            )

    def rows(self, sql):
        return self.deployment.query(sql).read_all().to_pylist()

    def run_schedule(self, task):
        """Fire the template's schedule for `tick`, `health` or `upkeep`."""
        [target] = self.deployed.template["Resources"][f"MaintainFunction{task.title()}"]["Properties"][
            "Targets"
        ]
        self.functions["maintain"].invoke(json.loads(target["Input"]))

    def age(self, job_id):
        """Make a job old enough for the sweep to call it ended."""
        job = self.deployment.ports.state.get("jobs", job_id)
        job.value["created_at"] -= 120
        self.deployment.ports.state.put_many([job])

    def metric(self, function, name):
        """Every value that the function has reported."""
        lines = (json.loads(line) for line in self.functions[function].log.splitlines() if '"_aws"' in line)
        return [value for line in lines for value in line.get(name, ())]

    def settle(self, allow_failures=False, patience=5):
        """Wait until no message is in flight or due within `patience` seconds."""
        quiet = 0
        while quiet < 3:
            soon = (time.time() + patience) * 1000
            busy = any(message.delayed_until < soon for pump in self._pumps for message in pump.messages())
            quiet = 0 if busy else quiet + 1
            time.sleep(0.02)
        failures, self.failures = self.failures, []
        assert allow_failures or not failures, failures[0]

    def redeliver_everything(self):
        """Hand over again, newest first, every batch so far."""
        for function, event in reversed(self.deliveries[:]):
            assert not self._invoke(function, event), self.failures[-1]

    def pause(self):
        self._stopping.set()
        for pump in self._pumps:
            pump.join()

    def resume(self, *only):
        """Pump every queue, or only those of the named functions."""
        self._stopping.clear()
        self._pumps = [_Pump(self, name) for name in self.deployed.of_type("AWS::Lambda::EventSourceMapping")]
        self._pumps = [pump for pump in self._pumps if not only or pump.function in only]
        for pump in self._pumps:
            pump.start()

    def close(self):
        self._stopping.set()
        for runtime in self.functions.values():
            runtime.close()
        self.pause()
        for runtime in self.functions.values():
            runtime.close()

    def watch(self, call):
        stack, _, function = call.caller.partition(".")
        if stack == self.name:
            self.calls.append(call)
            for action, resource in roles.needs(self.deployed, call):
                if not roles.is_allowed(self._roles[function], action, resource):
                    self.forbidden.add((function, action, resource))

    def _runtime(self, name, folder, code, environment):
        function = self.deployed.properties(name)
        python, task_root, path = code(name)
        variables = {
            **{key: os.environ[key] for key in _INHERITED if key in os.environ},
            **function["Environment"]["Variables"],
            "AWS_ACCESS_KEY_ID": f"{self.name}.{name.removesuffix('Function').lower()}",
            "AWS_REGION": REGION,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_LAMBDA_FUNCTION_NAME": name,
            "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": str(function["MemorySize"]),
            "PYTHONPATH": os.pathsep.join(map(str, path)),
            **environment,
        }
        command = [*python, "-m", "awslambdaric", function["Handler"]]
        return Runtime(command, task_root, variables, function["Timeout"], folder)

    def _invoke(self, function, event):
        """The ids of the messages that failed."""
        runtime = self.functions[function]
        try:
            failed = {failure["itemIdentifier"] for failure in runtime.invoke(event)["batchItemFailures"]}
            self.failures += [f"{function} failed:\n{runtime.log[-4000:]}"] * len(failed)
        except InvocationError as error:
            failed = {record["messageId"] for record in event["Records"]}
            self.failures.append(str(error))
        return failed


class _Pump(threading.Thread):
    """What an event source mapping does."""

    def __init__(self, stack, name):
        super().__init__(daemon=True)
        mapping = stack.deployed.template["Resources"][name]["Properties"]
        self._stack, self._size = stack, mapping["BatchSize"]
        self._window = mapping.get("MaximumBatchingWindowInSeconds", 0)
        self.function = mapping["FunctionName"]["Ref"].removesuffix("Function").lower()
        self._arn = stack.deployed.resolve(mapping["EventSourceArn"])
        self._url = stack.deployed.resolve({"Ref": mapping["EventSourceArn"]["Fn::GetAtt"][0]})
        self._queue = sqs_backends[ACCOUNT][REGION].get_queue(self._arn.rpartition(":")[2])

    def messages(self):
        # Looking inside moto, since polling it through its API would take most of a core.
        return list(self._queue._messages)

    def run(self):
        while not self._stack._stopping.wait(0.01):
            if any(each.visible and not each.delayed for each in self.messages()):
                time.sleep(self._window * self._stack.gathers)
                if batch := self._receive():
                    self._deliver({"Records": batch})

    def _receive(self):
        records = []
        while len(records) < self._size and (
            messages := self._stack._sqs.receive_message(
                QueueUrl=self._url,
                MaxNumberOfMessages=min(10, self._size - len(records)),
                AttributeNames=["All"],
                MessageAttributeNames=["All"],
            ).get("Messages")
        ):
            records += (_record(message, self._arn) for message in messages)
        return records

    def _deliver(self, event):
        stack = self._stack
        stack.deliveries.append((self.function, event))
        failed = stack._invoke(self.function, event)
        if stack._twice:
            failed |= stack._invoke(self.function, event)
        for record in event["Records"]:
            receipt = {"QueueUrl": self._url, "ReceiptHandle": record["receiptHandle"]}
            if record["messageId"] in failed:
                stack._sqs.change_message_visibility(**receipt, VisibilityTimeout=0)
            else:
                stack._sqs.delete_message(**receipt)


def _record(message, arn):
    attributes = message.get("MessageAttributes", {})
    return {
        "messageId": message["MessageId"],
        "receiptHandle": message["ReceiptHandle"],
        "body": message["Body"],
        "attributes": message["Attributes"],
        "messageAttributes": {
            name: {"stringValue": each["StringValue"], "dataType": each["DataType"]}
            for name, each in attributes.items()
        },
        "eventSource": "aws:sqs",
        "eventSourceARN": arn,
        "awsRegion": REGION,
    }
