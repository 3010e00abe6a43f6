"""The AWS adapters on moto. For a whole stack with its handlers, see `tests.support.stack`."""

import contextlib
import uuid
from typing import get_args

import boto3

from pagelake.aws.events import extract_bodies
from pagelake.aws.resources import Resources
from pagelake.ports import QueueName
from tests.support.moto_server import moto_server


@contextlib.contextmanager
def aws_resources():
    """A new bucket, table and queues. `Resources` can be pickled, and `.ports()` works in any process."""
    with moto_server():
        name = f"test-{uuid.uuid4().hex[:12]}"
        s3, sqs = boto3.client("s3"), boto3.client("sqs")
        queues = {
            queue: sqs.create_queue(QueueName=f"{name}-{queue}")["QueueUrl"] for queue in get_args(QueueName)
        }
        s3.create_bucket(Bucket=name)
        arn = sqs.get_queue_attributes(QueueUrl=queues["extract"], AttributeNames=["QueueArn"])["Attributes"]
        notification = {
            "QueueArn": arn["QueueArn"],
            "Events": ["s3:ObjectCreated:*"],
            "Filter": {"Key": {"FilterRules": [{"Name": "prefix", "Value": "raw/"}]}},
        }
        s3.put_bucket_notification_configuration(
            Bucket=name, NotificationConfiguration={"QueueConfigurations": [notification]}
        )
        _create_table(name)
        yield Resources(name, name, name, name, name, queues)


@contextlib.contextmanager
def aws_ports():
    with aws_resources() as resources:
        yield resources.ports()


def take(ports, queue):
    """Remove and return what is visible on a queue, S3's events as the `{"bundle": key}` they stand for."""
    sqs, url = ports.queues._sqs, ports.queues._urls[queue]
    bodies = []
    while messages := sqs.call("receive_message", QueueUrl=url, MaxNumberOfMessages=10).get("Messages"):
        receipts = [{"Id": m["MessageId"], "ReceiptHandle": m["ReceiptHandle"]} for m in messages]
        sqs.call("delete_message_batch", QueueUrl=url, Entries=receipts)
        for message in messages:
            bodies += extract_bodies(message["Body"]) if queue == "extract" else [message["Body"]]
    return bodies


def _create_table(name):
    def key(sort):
        return [{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": sort, "KeyType": "RANGE"}]

    boto3.client("dynamodb").create_table(
        TableName=name,
        BillingMode="PAY_PER_REQUEST",
        AttributeDefinitions=[{"AttributeName": each, "AttributeType": "S"} for each in ("pk", "sk", "due")],
        KeySchema=key("sk"),
        LocalSecondaryIndexes=[
            {"IndexName": "due", "KeySchema": key("due"), "Projection": {"ProjectionType": "ALL"}}
        ],
    )
