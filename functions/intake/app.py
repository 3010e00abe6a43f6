"""Turns each message of the URL queue into a job."""

from typing import Any

from pagelake.aws.lambdas import Context, Event, Function, deadline
from pagelake.aws.resources import own_ports
from pagelake.intake.stage import take_in

function = Function("intake")
ports = own_ports()


@function.handler
def handler(event: Event, context: Context) -> Any:
    until = deadline(context)
    return function.each(event, lambda message: take_in(ports, message.id, message.body, until))
