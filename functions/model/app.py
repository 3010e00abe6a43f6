"""Answers extraction's questions with Claude or with embeddings."""

import os
from typing import Any

from pagelake.aws.lambdas import Context, Event, Function, deadline
from pagelake.aws.resources import own_ports
from pagelake.model.leases import CALL_SECONDS
from pagelake.model.stage import ModelStage

function = Function("model")
stage = ModelStage(own_ports(), key_secret=os.environ.get("ANTHROPIC_KEY_SECRET"))


@function.handler
def handler(event: Event, context: Context) -> Any:
    until = deadline(context, CALL_SECONDS + 20)
    return function.each(event, lambda message: stage.handle(message.body, until))
