"""Answers extraction's questions with Claude or with embeddings."""

import os
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext
from pagelake.model.stage import ModelStage

from pagelake.aws.lambdas import Event, Function, Message
from pagelake.aws.resources import own_ports

function = Function("model")
ports = own_ports()
stage = ModelStage(ports)


def answer(message: Message) -> None:
    if secret := os.environ.get("ANTHROPIC_KEY_SECRET"):
        os.environ["ANTHROPIC_API_KEY"] = ports.read_secret(f"secretsmanager:{secret}").strip()
    stage.handle(message.body)


@function.handler
def handler(event: Event, context: LambdaContext) -> Any:
    return function.each(event, answer)
