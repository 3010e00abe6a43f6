"""Extracts each new bundle into the tables."""

from typing import Any

from pagelake.aws.events import extract_bodies
from pagelake.aws.lambdas import Context, Event, Function, Message, deadline
from pagelake.aws.resources import own_ports
from pagelake.extract.worker import PAGE_SECONDS, ExtractWorker

SPARE_SECONDS = 2 * PAGE_SECONDS + 30  # a page that hangs is tried twice

worker = ExtractWorker(own_ports, own_ports().queues)
function = Function("extract")


@function.handler
def handler(event: Event, context: Context) -> Any:
    def extract(message: Message) -> None:
        for body in extract_bodies(message.body):
            worker.handle(body, deadline(context, SPARE_SECONDS))

    return function.each(event, extract)
