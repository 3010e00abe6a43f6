"""Secrets are written as references, and read only when a request needs them."""

import os

from pagelake.errors import PagelakeError


def read_environment(reference: str) -> str:
    """How secrets are read outside a stack."""
    store, _, name = reference.partition(":")
    if store != "env":
        raise PagelakeError(f"${{{reference}}} can be read only by a stack; on a laptop write ${{env:NAME}}")
    if not os.environ.get(name):
        raise PagelakeError(f"the environment variable {name} is not set")
    return os.environ[name]
