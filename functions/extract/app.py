"""Extracts each new bundle into the tables."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from pagelake.aws.events import extract_bodies
from pagelake.aws.lambdas import Event, Function, Message, deadline
from pagelake.aws.resources import own_ports
from pagelake.extract.worker import PAGE_SECONDS, ExtractWorker

SPARE_SECONDS = 2 * PAGE_SECONDS + 30  # a page that hangs is tried twice

function = Function("extract")
worker = ExtractWorker(own_ports, own_ports().queues)


@function.handler
def handler(event: Event, context: LambdaContext) -> Any:
    def extract(message: Message) -> None:
        for body in extract_bodies(message.body):
            worker.handle(body, deadline(context, SPARE_SECONDS))

    return function.each(event, extract)
