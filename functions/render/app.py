"""Like fetch, with a browser."""

import asyncio
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from pagelake.aws.lambdas import Event, Function, allows_private, deadline
from pagelake.aws.node import unpack_node
from pagelake.aws.resources import own_ports
from pagelake.errors import PagelakeError
from pagelake.fetch.worker import FetchWorker
from pagelake.render import pack

function = Function("render")
ports = own_ports()
worker = FetchWorker(ports, lane="render", allow_private=allows_private())
loop = asyncio.Runner()


@function.handler
def handler(event: Event, context: LambdaContext) -> Any:
    # Not at import, which Lambda allows ten seconds.
    unpack_node()
    try:
        pack.install(ports.objects)
    except PagelakeError:
        function.logger.exception("there is no browser, and each page will say so")
    return function.together(event, lambda bodies: loop.run(worker.serve(bodies, deadline(context))))
