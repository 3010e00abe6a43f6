"""Tells the user, on standard error, how a job is going and how it went."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

from pagelake.errors import PagelakeError
from pagelake.frontier.jobs import Job
from pagelake.frontier.tally import read_tally
from pagelake.operations.summary import Summary, summarise
from pagelake.ports import Deployment

if TYPE_CHECKING:
    from tqdm import tqdm

_LOG_SECONDS = 30
_MOST_PROBLEMS = 20
_MOST_IMPORTS = 5


@contextmanager
def progress(deployment: Deployment, job_id: str) -> Iterator[Callable[[], None]]:
    """Yields the `on_tick` for `Deployment.work`: a bar on a terminal, and otherwise a line now and then."""
    if not sys.stderr.isatty():
        yield _logger(deployment, job_id)
        return
    done = read_tally(deployment.ports.state, job_id)["done"]
    with new_bar(unit=" pages", initial=done, miniters=0, smoothing=0.1) as bar:

        def tick() -> None:
            counts = read_tally(deployment.ports.state, job_id)
            bar.total = max(counts["queued"], counts["done"]) or None
            bar.set_postfix_str(f"{counts['failed']} failed" if counts["failed"] else "", refresh=False)
            bar.update(counts["done"] - bar.n)

        yield tick


def new_bar(**options: Any) -> tqdm[NoReturn]:
    """It shows only on a terminal."""
    from tqdm import tqdm

    shown = sys.stderr.isatty()
    # A terminal in a container may report no size, and tqdm then takes the bar to be off the screen.
    sized = shown and all(os.get_terminal_size(sys.stderr.fileno()))
    size: dict[str, Any] = {"dynamic_ncols": True} if sized else {"ncols": 80, "nrows": 24}
    return tqdm(leave=False, disable=not shown, **size, **options)


@contextmanager
def resumable(advice: str) -> Iterator[None]:
    """Turns Ctrl-C, SIGTERM and errors into an error that says how to go on."""
    before = signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        yield
    except (KeyboardInterrupt, PagelakeError, OSError) as error:
        cause = "Interrupted" if isinstance(error, KeyboardInterrupt) else f"Stopped: {error}"
        raise PagelakeError(printable(f"{cause}. Nothing is lost. {advice}")) from None
    finally:
        signal.signal(signal.SIGTERM, before)


def _logger(deployment: Deployment, job_id: str) -> Callable[[], None]:
    last = time.monotonic()

    def tick() -> None:
        nonlocal last
        if time.monotonic() - last > _LOG_SECONDS:
            last, counts = time.monotonic(), read_tally(deployment.ports.state, job_id)
            say(f"{counts['done']:,} of {counts['queued']:,} pages, {counts['failed']:,} failed")

    return tick


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def printable(text: str) -> str:
    """Pages and lists supply some of the text, and must not be able to steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def summary_lines(summary: Summary) -> Iterator[str]:
    statuses = [
        f"{count:,} {status}"
        for status in ("ok", "rejected", "skipped", "failed")
        if (count := summary.pages[status])
    ]
    pages = _counted(summary.pages.total(), "page") + (f" ({', '.join(statuses)})" if statuses else "")
    extras = [_counted(summary.rejects, "reject")] * bool(summary.rejects)
    extras += [f"{summary.rendered:,} rendered"] * bool(summary.rendered)
    state = "" if summary.ended else " (not finished)"
    yield f"Job {summary.job_id}{state}: {', '.join([pages, _counted(summary.rows, 'row'), *extras])}"
    for each in summary.reasons:
        example = "e.g. " * (each.pages > 1) + each.example[:200]
        yield f"  {each.pages:>6,} {each.status}: {each.reason[:300]}  [{example}]"
    if summary.other_reasons:
        yield f"  {summary.other_reasons:>6,} with other reasons, which the pages table has"
    if summary.unmapped:
        more = summary.unmapped_count - len(summary.unmapped)
        hosts = ", ".join(summary.unmapped) + (f" and {more:,} more" if more else "")
        yield f"Hosts unmapped, whose pages are in the documents table: {hosts}"
    for line in summary.model_usage:
        yield f"Model: {line}"
    for note in summary.notes:
        yield f"Note: {note}"
    for problem in summary.problems[:_MOST_PROBLEMS]:
        yield f"Unhealthy: {problem.host or 'the list'}: {problem.message}"
    if (more := len(summary.problems) - _MOST_PROBLEMS) > 0:
        yield f"Unhealthy: {more:,} more"


def print_summary(summary: Summary) -> None:
    for line in summary_lines(summary):
        say(line)


def print_imports(deployment: Deployment, jobs: Sequence[Job]) -> None:
    """What came of the files that were found under raw/."""
    for job in jobs[:_MOST_IMPORTS]:
        say(f"Found {job.name}:")
        print_summary(summarise(deployment, job.id))
    if (more := len(jobs) - _MOST_IMPORTS) > 0:
        say(f"Found {more:,} more under raw/; see `pagelake status --jobs {len(jobs) + 1}`.")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
