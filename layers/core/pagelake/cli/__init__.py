"""The command line. Each command is a module with `add_arguments(parser)` and `run(args) -> int`."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path

from pagelake.errors import PagelakeError
from pagelake.tuning import tune_process

DEFAULT_LAKE = Path("lake")

COMMANDS = {
    "demo": "run the whole pipeline on a bundled example shop",
    "init": "write a commented starter configuration",
    "run": "fetch URLs or crawl sites, and extract their records",
    "query": "run SQL over the tables",
    "parse": "try extraction on pages, without a lake",
    "markdown": "print one page as markdown",
    "check": "check the configuration and its saved pages",
    "validate": "check one record against a schema",
    "learn": "write a map from example values, or with Claude",
    "repair": "relearn a host's broken map from the lake",
    "reprocess": "extract stored pages again",
    "status": "show a job's progress, failures and health",
    "show": "show what became of one URL",
    "retry": "fetch a job's failed URLs again, and redeliver dead letters",
    "cancel": "stop a job",
    "import": "add WARC files or saved HTML to the lake",
    "export": "write documents to folders, or a table or query to a file",
    "report": "write an HTML report of a job",
    "compact": "merge small Parquet files and apply retention",
    "push": "upload the configuration to a stack",
}


def program() -> int:
    """The console entry point: `main`, in a process tuned to be short."""
    # Results are UTF-8 whatever the locale, as under cron.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    tune_process()
    atexit.register(gc.freeze)
    # What imports make lives to the end, and looking through it once is a tenth of starting up.
    gc.disable()
    return main(on_loaded=_collect_from_now_on)


def _collect_from_now_on() -> None:
    gc.freeze()
    gc.enable()


def main(argv: Sequence[str] | None = None, on_loaded: Callable[[], None] = lambda: None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    try:
        args = _parser(arguments).parse_args(arguments)
        on_loaded()
        code: int = args.run(args)
        sys.stdout.flush()
    except PagelakeError as error:
        print(f"pagelake: {error}", file=sys.stderr)
        return error.exit_code
    except BrokenPipeError:
        # The reader has had enough, as `head` does; keep the final flush quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        print(f"pagelake: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("pagelake: Interrupted.", file=sys.stderr)
        return 130
    return code


def _parser(arguments: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="pagelake", description="URLs in, trustworthy tables out.")
    _add_locations(parser)
    parser.set_defaults(config=".", lake=DEFAULT_LAKE, stack=None)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        # Importing only the command that was named keeps start-up short.
        if name in arguments:
            module = import_module(f"pagelake.cli.{'import_' if name == 'import' else name}")
            module.add_arguments(command)
            _add_locations(command)
            command.set_defaults(run=module.run)
    return parser


def _add_locations(parser: argparse.ArgumentParser) -> None:
    # No defaults here, so that these options work both before and after the command's name.
    group = parser.add_argument_group("where", argument_default=argparse.SUPPRESS)
    group.add_argument("--config", metavar="DIR", help="the configuration folder (default: .)")
    group.add_argument("--lake", metavar="DIR", help="the lake's folder (default: ./lake)")
    group.add_argument("--stack", metavar="NAME", help="use this AWS stack instead of a folder")
