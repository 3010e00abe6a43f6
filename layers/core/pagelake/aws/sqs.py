"""The queues on SQS."""

import math
from collections.abc import Mapping, Sequence

from pagelake.aws.clients import AwsError, Service, in_parallel, until_processed
from pagelake.errors import UsageError
from pagelake.ports import MAX_DELAY_SECONDS, QueueName

FIRST_ID = "first-message-id"
"""The attribute in which a message that was redriven keeps the id that names its job."""

_BATCH_MESSAGES = 10
_MAX_BYTES = 2**20  # of one message, and of a whole batch


class SqsQueues:
    def __init__(self, sqs: Service, urls: Mapping[str, str]) -> None:
        self._sqs, self._urls = sqs, urls

    def send(self, queue: QueueName, bodies: Sequence[str], delay: float = 0) -> None:
        seconds = max(0, math.ceil(min(delay, MAX_DELAY_SECONDS)))

        def send_batch(batch: list[str]) -> list[str]:
            entries = [
                {"Id": str(index), "MessageBody": body, "DelaySeconds": seconds}
                for index, body in enumerate(batch)
            ]
            answer = self._sqs.call("send_message_batch", QueueUrl=self._urls[queue], Entries=entries)
            failures = answer.get("Failed", ())
            for failure in failures:
                if failure["SenderFault"]:
                    reason = failure.get("Message", failure["Code"])
                    raise AwsError(f"SQS refused a message for the {queue} queue: {reason}")
            return [batch[int(failure["Id"])] for failure in failures]

        in_parallel(lambda batch: until_processed(send_batch, batch, "SQS"), _batches(bodies))


def _batches(bodies: Sequence[str]) -> list[list[str]]:
    batches: list[list[str]] = []
    room = 0
    for body in map(_escaped, bodies):
        size = len(body.encode())
        if size > _MAX_BYTES:
            raise UsageError(f"a message of {size:,} bytes is over SQS's limit of {_MAX_BYTES:,}")
        if not batches or size > room or len(batches[-1]) == _BATCH_MESSAGES:
            batches.append([])
            room = _MAX_BYTES
        batches[-1].append(body)
        room -= size
    return batches


def _escaped(body: str) -> str:
    """JSON may hold two characters raw that SQS refuses, and a page's text can bring them."""
    return body.replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff") if body.startswith("{") else body


def count_messages(sqs: Service, queue: str) -> int:
    """Those that someone is looking at, as in the console, count too."""
    names = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
    counts = sqs.call("get_queue_attributes", QueueUrl=queue, AttributeNames=names)["Attributes"]
    return sum(int(counts[name]) for name in names)


def redrive(sqs: Service, dead_letters: str, queue: str) -> int:
    """Move every dead letter back. SQS's own move task would give each a new id, and so a new job."""
    moved = 0
    # A poll that waits asks all of SQS's servers; one that does not may find nothing in a full queue.
    while messages := sqs.call(
        "receive_message",
        QueueUrl=dead_letters,
        MaxNumberOfMessages=_BATCH_MESSAGES,
        MessageAttributeNames=[FIRST_ID],
        WaitTimeSeconds=1,
    ).get("Messages"):
        for message in messages:
            first_id = message.get("MessageAttributes", {}).get(FIRST_ID, {}).get("StringValue")
            attributes = {FIRST_ID: {"DataType": "String", "StringValue": first_id or message["MessageId"]}}
            sqs.call(
                "send_message", QueueUrl=queue, MessageBody=message["Body"], MessageAttributes=attributes
            )
            sqs.call("delete_message", QueueUrl=dead_letters, ReceiptHandle=message["ReceiptHandle"])
            moved += 1
    return moved
