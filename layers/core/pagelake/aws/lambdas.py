"""What the handlers share: Powertools' logging, metrics and partial batch failure."""

import gc
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from pagelake.aws.sqs import FIRST_ID

if TYPE_CHECKING:
    from aws_lambda_powertools.utilities.typing import LambdaContext

# Imports make many objects and no garbage: looking for it as often as usual takes a tenth of a cold start.
gc.set_threshold(100_000)

Event = dict[str, Any]
type Context = LambdaContext
type Handler = Callable[[Event, Context], Any]


class Message(NamedTuple):
    id: str
    body: str


class Function:
    def __init__(self, name: str) -> None:
        # Imported here, so that extract can start its child process first.
        from aws_lambda_powertools import Logger
        from aws_lambda_powertools.metrics import EphemeralMetrics

        self.logger = Logger(service=name)
        self._metrics = EphemeralMetrics(service=name)

    def count(self, name: str, value: int) -> None:
        self._metrics.add_metric(name, "Count", value)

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

    def together(self, event: Event, handle: Callable[[list[str]], Mapping[str, BaseException]]) -> Any:
        """Handle a batch's bodies in one call, which returns the errors of those to be delivered again."""
        bodies = [record["body"] for record in event["Records"]]
        try:
            errors = handle(bodies)
        except Exception as error:  # noqa: BLE001 - the per-message boundary
            errors = dict.fromkeys(bodies, error)
        for cause in set(errors.values()):
            self.logger.error("a message failed", exc_info=cause)
        failed = [record["messageId"] for record in event["Records"] if record["body"] in errors]
        self.count("FailedMessages", len(failed))
        return {"batchItemFailures": [{"itemIdentifier": message_id} for message_id in failed]}


def deadline(context: Context, spare_seconds: float = 30) -> float:
    """When a stage should stop, so that it can still store its results before Lambda ends it."""
    left = context.get_remaining_time_in_millis() / 1000
    # A function whose timeout has been cut to about the margin must still get work done.
    return time.time() + left - (spare_seconds if left > spare_seconds + 30 else left / 4)
