import argparse
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pagelake import urls
from pagelake.errors import PagelakeError, UsageError

if TYPE_CHECKING:
    from pagelake.extraction.page import Page


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL")
    parser.add_argument("--front-matter", action="store_true", help="put the page's metadata first, as YAML")
    parser.add_argument(
        "--describe", action="store_true", help="front matter, with a description and keywords by Claude"
    )
    part = parser.add_mutually_exclusive_group()
    part.add_argument(
        "--whole-page", action="store_true", help="keep menus and all, not only the main content"
    )
    part.add_argument("--content-xpath", metavar="XPATH", help="write only what this matches")
    parser.add_argument(
        "--skip-tags", metavar="TAG,TAG", action="append", default=[], help="leave out these elements"
    )
    parser.add_argument(
        "--content", metavar="FILE", help="read the page from this file, or -, and do not fetch"
    )
    parser.add_argument("--output-dir", metavar="DIR", help="write DIR/index.md, with front matter")
    parser.add_argument("--render", choices=["auto", "always", "never"], help="use a browser (default: auto)")
    parser.add_argument(
        "--wait-time", type=float, metavar="SECONDS", help="render, and wait this much longer"
    )
    parser.add_argument("--allow-private", action="store_true", help="allow loopback and private addresses")


def run(args: argparse.Namespace) -> int:
    from pagelake.extraction.documents.convert import to_markdown
    from pagelake.extraction.documents.markdown import Params, document_of
    from pagelake.extraction.outcome import ExtractionError

    tags = [tag for given in args.skip_tags for tag in given.replace(",", " ").split()]
    params = _checked(Params, {"content_xpath": args.content_xpath, "skip_tags": tags})
    page = _fetched_page(args) if args.content is None else _saved_page(args)
    try:
        text = to_markdown(page, not args.whole_page, params.content_xpath, params.skip_tags)
    except ExtractionError as error:
        raise PagelakeError(f"{page.url}: {error}") from None
    if args.front_matter or args.output_dir or args.describe:
        document = document_of(page, text)
        document |= _described(args, document) if args.describe else {}
        text = _front_matter(document, page.fetched_at) + text
    data = f"{text}\n".encode()
    if args.output_dir:
        (folder := Path(args.output_dir)).mkdir(parents=True, exist_ok=True)
        (folder / "index.md").write_bytes(data)
        print(f"Wrote {folder / 'index.md'}", file=sys.stderr)
    else:
        sys.stdout.buffer.write(data)
    return 0


def _checked(model: Any, options: dict[str, Any]) -> Any:
    from pagelake.config.strict import validated

    try:
        return validated(model, {name: value for name, value in options.items() if value is not None})
    except ValueError as error:
        raise UsageError(str(error)) from None


def _saved_page(args: argparse.Namespace) -> Page:
    from pagelake.config.saved_pages import read_page
    from pagelake.extraction.page import Page

    try:
        return Page(urls.from_user(args.url), *read_page(args.content))
    except urls.BadUrlError as error:
        raise UsageError(f"{urls.without_credentials(args.url)}: {error}") from None


def _fetched_page(args: argparse.Namespace) -> Page:
    from pagelake.cli.config_source import config_files
    from pagelake.config.config import Config
    from pagelake.extract.pages import page_of
    from pagelake.fetch.single import fetch_page
    from pagelake.frontier.jobs import JobOptions

    options = _checked(JobOptions, {"render": args.render, "wait_time": args.wait_time})
    capture = fetch_page(args.url, Config.load(config_files(args)), args.allow_private, options)
    if capture.outcome != "fetched":
        raise PagelakeError(f"{capture.url}: {capture.reason}")
    if capture.render_error:
        print(
            f"pagelake: the page needs a browser, and may be incomplete: {capture.render_error}",
            file=sys.stderr,
        )
    return page_of(capture)


def _described(args: argparse.Namespace, document: dict[str, Any]) -> dict[str, Any]:
    from pagelake.cli.config_source import config_files
    from pagelake.config.config import Config
    from pagelake.extraction.asking.describe import described
    from pagelake.local.scratch import Scratch

    scratch = Scratch(Config.load(config_files(args)).settings.model)
    return described(document["title"], document["markdown"], None, scratch.ask)


def _front_matter(document: dict[str, Any], fetched_at: float | None) -> str:
    import yaml

    fetched = fetched_at and datetime.fromtimestamp(fetched_at, UTC).isoformat(timespec="milliseconds")
    fields = {"url": document["url"], "crawled_at": fetched, **document}
    stated = {name: value for name, value in fields.items() if value and name not in ("markdown", "links")}
    return f"---\n{yaml.safe_dump(stated, allow_unicode=True, sort_keys=False, width=sys.maxsize)}---\n\n"
