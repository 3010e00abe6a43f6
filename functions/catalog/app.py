"""Checks the config bucket after each upload, and puts it in force."""

from typing import Any

from pagelake.aws.catalog import apply_uploads
from pagelake.aws.events import object_keys
from pagelake.aws.lambdas import Context, Event, Function, Message
from pagelake.aws.stack import Stack
from pagelake.config.files import is_config_file

function = Function("catalog")
stack = Stack()


def apply(message: Message) -> None:
    for key in object_keys(message.body) or ():
        if not is_config_file(key):
            function.logger.warning(f"{key} is not read: only pagelake.yaml, maps/* and schemas/* are")
    verdict = apply_uploads(stack)
    if verdict and verdict.outcome == "refused":
        function.logger.error(f"the upload was refused, and nothing has changed:\n{verdict.message}")
    elif verdict and verdict.outcome == "failed":
        function.logger.error(verdict.message)
    elif verdict:
        function.logger.info("the upload is in force")


@function.handler
def handler(event: Event, context: Context) -> Any:
    return function.each(event, apply)
