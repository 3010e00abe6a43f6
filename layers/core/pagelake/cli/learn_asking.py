"""`learn` with no examples: Claude writes the maps."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pagelake.cli.progress import say
from pagelake.errors import UsageError

if TYPE_CHECKING:
    from pagelake.config.config import Config
    from pagelake.learn.drafts import Lesson
    from pagelake.learn.samples import Sample

_OPTIONS = ("query", "selectors", "retries", "distiller", "model")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("with no --example, Claude writes the map").add_argument
    add("--query", metavar="TEXT", help="what is wanted, in words (default: all that the pages are about)")
    add("--selectors", choices=["css", "xpath"], help="the kind to write (default: whichever suits)")
    add("--retries", type=int, choices=range(11), metavar="N", help="corrections allowed (default: 3)")
    add("--distiller", choices=["skeleton", "clean"], help="how much of a page is shown (default: skeleton)")
    add("--model", help="default: model.name in pagelake.yaml, else Claude Sonnet")


def uses_claude(args: argparse.Namespace) -> bool:
    """Saved pages go to a model only if --query asks for it."""
    uses = bool(args.query if args.pages else not args.example)
    for option in (name for name in _OPTIONS if not uses and getattr(args, name) is not None):
        way = "with --pages, --query asks for that" if args.pages else "leave out --example for that"
        raise UsageError(f"--{option} is for a map that Claude writes; {way}")
    return uses


def from_claude(args: argparse.Namespace, config: Config, samples: Sequence[Sample], fenced: bool) -> Lesson:
    from pagelake.extraction.asking.authoring import Brief
    from pagelake.extraction.asking.params import Target
    from pagelake.extraction.engine import Engine
    from pagelake.learn.asked import ask_drafts
    from pagelake.local.scratch import Scratch
    from pagelake.model.errors import ModelStoppedError

    schema = Engine(config).schema(args.schema) if args.schema in config.schema_files else None
    wishes = [
        args.query and f"What is wanted: {args.query}",
        args.selectors and f"Write every selector as {'XPath' if args.selectors == 'xpath' else 'CSS'}.",
    ]
    brief = Brief(
        "learn",
        Target(schema, samples[0].view.locale),
        additional_instructions="\n".join(filter(None, wishes)),
        **{
            name: value
            for name in ("retries", "distiller", "model")
            if (value := getattr(args, name)) is not None
        },
    )
    scratch = Scratch(config.settings.model)
    try:
        return ask_drafts(samples, brief, scratch.ask, args.schema, fenced=fenced)
    except ModelStoppedError as error:
        raise type(error)(
            f'{error}. To learn with no model, give values: --example "title=Blue mug"'
        ) from None
    finally:
        for line in scratch.usage():
            say(f"Model: {line}")
