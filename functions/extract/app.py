"""Extracts each new bundle into the tables."""

import os
from collections.abc import Callable
from typing import Any

from pagelake.aws.events import extract_bodies
from pagelake.aws.lambdas import Context, Event, Function, Message, deadline
from pagelake.aws.resources import own_ports
from pagelake.extract.worker import PAGE_SECONDS, ExtractWorker

SPARE_SECONDS = 2 * PAGE_SECONDS + 30  # a page that hangs is tried twice


def extractor() -> Callable[[str, float], None]:
    if "AWS_LAMBDA_RUNTIME_API" in os.environ:
        return ExtractWorker(own_ports, own_ports().queues).handle
    # Imported by a test. A child process would escape its mocks, and call the real AWS.
    from pagelake.extract.stage import ExtractStage

    return lambda body, until: ExtractStage(own_ports()).handle(body, until)


extract_body = extractor()
function = Function("extract")


@function.handler
def handler(event: Event, context: Context) -> Any:
    until = deadline(context, SPARE_SECONDS)

    def extract(message: Message) -> None:
        for body in extract_bodies(message.body):
            extract_body(body, until)

    return function.each(event, extract)
