"""Like fetch, with a browser."""

from typing import Any

from pagelake.aws.lambdas import Context, Event, Function, deadline
from pagelake.aws.node import unpack_node
from pagelake.aws.resources import own_ports
from pagelake.aws.turns import Turns
from pagelake.errors import PagelakeError
from pagelake.render import pack

function = Function("render")
ports = own_ports()
turns = Turns(ports)


@function.handler
def handler(event: Event, context: Context) -> Any:
    # Not at import, which Lambda allows ten seconds.
    unpack_node()
    try:
        pack.install(ports.objects)
    except PagelakeError:
        function.logger.exception("there is no browser, and each page will say so")
    return function.together(event, lambda bodies: turns.serve(bodies, deadline(context)))
