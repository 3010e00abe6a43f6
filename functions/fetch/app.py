"""Takes a turn at each host that a batch of wake-ups names, all at once."""

from typing import Any

from pagelake.aws.lambdas import Context, Event, Function, deadline
from pagelake.aws.resources import own_ports
from pagelake.aws.turns import Turns

function = Function("fetch")
turns = Turns(own_ports())


@function.handler
def handler(event: Event, context: Context) -> Any:
    return function.together(event, lambda bodies: turns.serve(bodies, deadline(context)))
