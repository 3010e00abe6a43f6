"""What the handlers share: Powertools' logging, metrics and partial batch failure."""

import os
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit
from aws_lambda_powertools.utilities.typing import LambdaContext

from pagelake.aws.sqs import FIRST_ID

Event = dict[str, Any]
Handler = Callable[[Event, LambdaContext], Any]

_MARGIN_SECONDS = 30  # for storing results and releasing leases


class Message(NamedTuple):
    id: str
    body: str


class Function:
    def __init__(self, name: str) -> None:
        self.logger = Logger(service=name)
        self._metrics = EphemeralMetrics(service=name)

    def count(self, name: str, value: int) -> None:
        self._metrics.add_metric(name, MetricUnit.Count, value)

    def handler(self, handle: Handler) -> Handler:
        """Adds the request's id to each log line, and prints the metrics at the end."""
        observed: Handler = self.logger.inject_lambda_context(self._metrics.log_metrics(handle))
        return observed

    def each(self, event: Event, handle: Callable[[Message], object]) -> Any:
        """Handle a batch's messages one by one. One that raises is logged and delivered again, alone."""
        # Imported late: it brings every event source's classes, and fetch has no use for it.
        from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response

        def on_record(record: Any) -> None:
            first_id = (record.raw_event.get("messageAttributes") or {}).get(FIRST_ID, {}).get("stringValue")
            try:
                handle(Message(first_id or record.message_id, record.body))
            except Exception:
                self.logger.exception("a message failed", message_id=record.message_id)
                raise

        processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)
        response = process_partial_response(event, on_record, processor)
        self.count("FailedMessages", len(response["batchItemFailures"]))
        return response

    def together(self, event: Event, handle: Callable[[list[str]], object]) -> Any:
        """Handle a batch's bodies in one call. If it raises, they are all delivered again."""
        failures = []
        try:
            handle([record["body"] for record in event["Records"]])
        except Exception:
            self.logger.exception("a batch failed")
            failures = [{"itemIdentifier": record["messageId"]} for record in event["Records"]]
        self.count("FailedMessages", len(failures))
        return {"batchItemFailures": failures}


def deadline(context: LambdaContext) -> float:
    return time.time() + context.get_remaining_time_in_millis() / 1000 - _MARGIN_SECONDS


def allows_private() -> bool:
    return os.environ.get("PAGELAKE_ALLOW_PRIVATE") == "true"
