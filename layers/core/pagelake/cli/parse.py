import argparse
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from pagelake import urls
from pagelake.cli.config_source import config_files
from pagelake.cli.page_lines import ListMemory, Report, Reporter
from pagelake.cli.page_list import list_lines
from pagelake.config.config import Config
from pagelake.config.files import read_file, role_of
from pagelake.config.saved_pages import read_page
from pagelake.errors import UsageError
from pagelake.extraction.engine import Engine
from pagelake.extraction.outcome import Extraction
from pagelake.extraction.page import Page
from pagelake.isolation import isolated_map
from pagelake.local.on_the_spot import OnTheSpot
from pagelake.raw.capture import Capture

_ASKING = ("learned", "llm", "cosine", "claude")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pages = parser.add_mutually_exclusive_group(required=True)
    pages.add_argument("url", metavar="URL", nargs="?", help="fetched only if there is no --content")
    pages.add_argument("--pages", metavar="LIST", help="JSON lines of {id, url, file}; - is standard input")
    parser.add_argument(
        "--content", metavar="FILE", help="the saved page, maybe gzipped; - is standard input"
    )
    parser.add_argument("--content-type", metavar="TYPE", help="default: by the file's name, else text/html")
    parser.add_argument("-f", "--file", help="a host file, pipelines file or crawl4ai schema, for any host")
    parser.add_argument("--explain", action="store_true", help="say what each field matched, or why nothing")
    parser.add_argument("--label", action="append", default=[], help="a label, as a job would give it")
    parser.add_argument(
        "--context", action="append", default=[], metavar="KEY=VALUE", type=_pair, help="likewise"
    )
    parser.add_argument("--allow-private", action="store_true", help="allow private and loopback addresses")


def run(args: argparse.Namespace) -> int:
    if args.pages and args.content:
        raise UsageError("--content goes with a URL; with --pages, each line names its own file")
    engine, sources = _engine(args)
    compares_pages = bool(args.pages) and _mentions("fingerprint", sources)
    asks = any(_mentions(word, sources) for word in _ASKING)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory())) if compares_pages or asks else None
        memory = (ListMemory if compares_pages else OnTheSpot)(engine.config, folder)
        if asks:
            stack.callback(_say_usage, memory)
        reporter = Reporter(engine, memory, args.explain, args.label, dict(args.context), args.content_type)
        if not args.pages:
            return 1 if _parse_one(args, engine, reporter)["failed"] else 0
        statuses = _parse_list(args.pages, reporter, compares_pages or _mentions("learned", sources))
        counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
        print(f"pages: {counts or 'none in the list'}", file=sys.stderr)
        return 0


def _say_usage(memory: OnTheSpot) -> None:
    if memory.folder and (memory.folder / "state").exists():
        for line in memory.scratch.usage():
            print(f"Model: {line}", file=sys.stderr)


def _engine(args: argparse.Namespace) -> tuple[Engine, list[bytes]]:
    """Also the files that say what runs."""
    given = read_file(Path(args.file)) if args.file else b""
    if args.file and args.config == "." and Path(args.file).resolve().parent.name == "maps":
        args.config = os.path.relpath(Path(args.file).resolve().parents[1])  # its schemas are beside it
    files = config_files(args)
    if args.file and (args.content or args.pages) and not _mentions("host_", [given]):
        # No stored host file is needed, so none that is broken can be in the way.
        needed = (
            ("schemas", "settings") if any(_mentions(word, [given]) for word in _ASKING) else ("schemas",)
        )
        files = {name: data for name, data in files.items() if role_of(name) in needed}
    config = Config.load(files)
    engine = Engine.from_file(args.file, given, config) if args.file else Engine(config)
    return engine, [given] if args.file else list(files.values())


def _parse_one(args: argparse.Namespace, engine: Engine, reporter: Reporter) -> Counter[str]:
    try:
        url = urls.from_user(args.url)
    except urls.BadUrlError as error:
        advice = "; a saved page goes after --content" if Path(args.url[:255]).is_file() else ""
        raise UsageError(f"{urls.without_credentials(args.url)}: {error}{advice}") from None
    if not args.content and Path(args.url[:255]).is_file():
        raise UsageError(f"{args.url} is a file; give the page's URL, and the file after --content")
    if not engine.plan(urls.host_of(url)).mapped:
        print(f"{urls.host_of(url)} has no map, so the page becomes a document", file=sys.stderr)
    page = (
        Page(url, *read_page(args.content, args.content_type))
        if args.content
        else _fetch(url, engine, args.allow_private)
    )
    if isinstance(page, Extraction):
        return _write([reporter.of_extraction({"url": url}, page)])
    return _write(isolated_map(reporter.of_page, reporter.of_lost_page, [page]))


def _fetch(url: str, engine: Engine, allow_private: bool) -> Page | Extraction:
    """As in a job, what the map finds decides whether the page is tried in a browser."""
    from pagelake.extract.pages import page_of
    from pagelake.fetch.single import fetch_page
    from pagelake.render.needs import wants_browser

    def judge(page: Page) -> bool:
        return wants_browser(page, engine.extract(page))

    def needs_browser(capture: Capture) -> bool:
        return any(isolated_map(judge, lambda *_: False, [page_of(capture)]))

    capture = fetch_page(url, engine.config, allow_private, needs_browser=needs_browser)
    if capture.outcome != "fetched":
        return Extraction(capture.outcome, capture.reason)
    if capture.render_error:
        print(f"not rendered: {capture.render_error}", file=sys.stderr)
    return page_of(capture)


def _parse_list(path: str, reporter: Reporter, in_order: bool) -> Counter[str]:
    # Lines from a pipe are answered as they come. Near duplicates and learned maps depend on earlier pages.
    one_by_one = in_order or not Path(path).is_file()
    reports = isolated_map(
        reporter.of_line, reporter.of_lost_line, list_lines(path), one_by_one, lambda line: len(line.text)
    )
    return _write(reports, flush=one_by_one)


def _write(reports: Iterable[Report], flush: bool = False) -> Counter[str]:
    statuses: Counter[str] = Counter()
    for report in reports:
        if report.error:
            raise report.error
        statuses[report.status] += 1
        sys.stderr.write(report.notes)
        sys.stdout.buffer.write(report.lines)
        if flush:
            sys.stdout.buffer.flush()
    return statuses


def _mentions(word: str, files: Iterable[bytes]) -> bool:
    """Without the zero bytes, UTF-16 spells an ASCII word as UTF-8 does."""
    return any(word.encode() in data.replace(b"\0", b"") for data in files)


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("expected KEY=VALUE")
    return key, value
