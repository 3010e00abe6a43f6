"""Chooses between the laptop and a stack."""

from pathlib import Path

from pagelake.ports import Deployment


def open_deployment(
    config: str | Path = ".",
    lake: str | Path = "lake",
    stack: str | None = None,
    *,
    create: bool = False,
    allow_private: bool = False,
    extractors: int = 0,
) -> Deployment:
    """Without `create`, a folder that holds no lake is an error rather than a new, empty lake.

    A laptop starts this many `extractors` at once, to load their libraries while the caller prepares a job.
    """
    if stack:
        from pagelake.aws.stack import Stack

        return Stack(stack)
    from pagelake.local.laptop import Laptop

    return Laptop(Path(config), Path(lake), create=create, allow_private=allow_private, extractors=extractors)
