import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pagelake.cli import learn_asking
from pagelake.cli.progress import say
from pagelake.errors import PagelakeError

if TYPE_CHECKING:
    from pagelake.config.config import Config
    from pagelake.extraction.page import Page
    from pagelake.learn.drafts import Lesson
    from pagelake.learn.samples import Sample

_MOST_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("url", metavar="URL", nargs="*", help="sample pages to fetch; those without examples break ties")
    add("--pages", metavar="LIST", help="saved pages instead: JSON lines of {url, file, record}")
    add(
        "--example",
        action="append",
        default=[],
        metavar="FIELD=VALUE",
        help="a value that a page shows; repeat a field for a list or rows; 2:FIELD names the second URL",
    )
    add("--schema", metavar="NAME", help="the schema to fill; a starter one is made if it does not exist")
    add("--locale", help="how the pages write numbers and dates, such as de-DE (default: the host's)")
    add("--render", choices=["auto", "always", "never"], help="when to use a browser (default: auto)")
    add("--allow-private", action="store_true", help="allow private and loopback addresses")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--save", action="store_true", help="write the host's file and its schemas to the configuration")
    add("--print-schema", action="store_true", help="print a starter schema instead of the host's file")
    learn_asking.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from pagelake.cli.config_source import config_files
    from pagelake.cli.learn_samples import check_request, samples_of
    from pagelake.config.config import Config

    check_request(args)
    files = config_files(args) if args.stack or Path(args.config).exists() or not args.save else {}
    config = Config.load(files)
    samples = samples_of(args, config)
    lesson = _lesson(args, config, samples)
    for note in lesson.notes:
        say(note)
    if not lesson.drafts:
        raise PagelakeError("no field could be learned, so there is no map")
    pages = [sample.view.page for sample in samples]
    if args.save:
        _save(args, files, pages, lesson)
    else:
        _print(args, config, pages, lesson)
    return 0


def _lesson(args: argparse.Namespace, config: Config, samples: Sequence[Sample]) -> Lesson:
    from pagelake.learn.drafts import learn_drafts
    from pagelake.learn.host_file import host_data, stored_maps
    from pagelake.urls import host_of

    maps = stored_maps(host_data(config, host_of(samples[0].view.page.url)))
    beside_others = args.save and args.schema and any(m.params.get("schema_id") != args.schema for m in maps)
    if learn_asking.uses_claude(args):
        lesson = learn_asking.from_claude(args, config, samples, bool(beside_others))
    else:
        lesson = learn_drafts(samples, args.schema, typed_in=not args.pages, fenced=bool(beside_others))
    for draft in lesson.drafts:
        if draft.name == args.schema and draft.name in config.schema_files and not args.print_schema:
            draft.schema = None
    return lesson


def _print(args: argparse.Namespace, config: Config, pages: Sequence[Page], lesson: Lesson) -> None:
    from pagelake.learn.host_file import with_drafts
    from pagelake.operations.learning import printed_host_file, schema_text

    used = [draft.name for draft in lesson.drafts if draft.schema is None]
    data = with_drafts({"locale": args.locale} if args.locale else {}, lesson.drafts, used)
    _show_trial(data, config, pages)
    if args.print_schema:
        text = "---\n".join(map(schema_text, lesson.drafts))
    else:
        text = printed_host_file(data, lesson.notes, lesson.drafts if args.schema else ())
    sys.stdout.buffer.write(text.encode())


def _save(args: argparse.Namespace, files: dict[str, bytes], pages: Sequence[Page], lesson: Lesson) -> None:
    from pagelake.config.config import Config
    from pagelake.config.files import write_folder
    from pagelake.deployment import open_deployment
    from pagelake.operations.learning import propose

    proposal = propose(files, pages, lesson.drafts, args.locale)
    config = Config.load(files | proposal.files)
    _show_trial(config.document(proposal.host_file).data, config, pages)
    if args.stack:
        open_deployment(stack=args.stack).write_config(proposal.files)
    else:
        # Nothing is published yet, so a starter schema's types can still be changed.
        write_folder(Path(args.config), proposal.files)
    for name in proposal.files:
        say(f"wrote {name}")
    sys.stdout.buffer.write(proposal.files[proposal.host_file])


def _show_trial(data: dict[str, object], config: Config, pages: Sequence[Page]) -> None:
    from pagelake.operations.learning import described, try_host_file

    shown = pages[:_MOST_SHOWN]
    for page, extraction in zip(shown, try_host_file(data, config, shown), strict=True):
        say(f"{page.url} gives {described(extraction)}")
