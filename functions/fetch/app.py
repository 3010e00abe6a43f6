"""Takes a turn at each host that a batch of wake-ups names, all at once."""

import asyncio
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from pagelake.aws.lambdas import Event, Function, allows_private, deadline
from pagelake.aws.resources import own_ports
from pagelake.fetch.worker import FetchWorker

function = Function("fetch")
worker = FetchWorker(own_ports(), lane="fetch", allow_private=allows_private())
loop = asyncio.Runner()


@function.handler
def handler(event: Event, context: LambdaContext) -> Any:
    return function.together(event, lambda bodies: loop.run(worker.serve(bodies, deadline(context))))
