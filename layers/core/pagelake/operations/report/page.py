"""Lays out a job's facts as HTML, with no script and nothing to load."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib.resources import files

import orjson

from pagelake.operations.cost import Charge
from pagelake.operations.report.facts import MOST_REJECTS, Facts, Point, TableFacts
from pagelake.operations.report.markup import Content, Markup, clipped, link, table, tag
from pagelake.operations.report.plots import percent, share_bar, time_plot
from pagelake.operations.rows import Row
from pagelake.operations.status import STATUSES, Status

_MOST_PROBLEMS, _MOST_REJECT_FIELDS = 20, 30
_HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
    '<meta http-equiv="x-dns-prefetch-control" content="off">'
)


def render(facts: Facts) -> str:
    status = facts.status
    style = Markup(files("pagelake.operations.report").joinpath("style.css").read_text())
    head = tag(
        "head", _HEAD, tag("title", f"{status.job.name or status.job.id} · pagelake"), tag("style", style)
    )
    sections = (
        _section("hosts", "Outcomes by host", _hosts(status)),
        _section("reasons", "Failures and skips by reason", _reasons(status)),
        _section(
            "fill", "Field fill rates over time", [_fill(each, status) for each in facts.tables] or None
        ),
        _section("rejects", "Rejects", _rejects(facts.rejects)),
        _section("samples", "Sample rows", [_samples(each) for each in facts.tables] or None),
        _section("cost", "Estimated cost", list(_cost(facts)) or None),
    )
    body = tag("body", _header(status), tag("main", _totals(status), _alerts(status), sections))
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _section(name: str, title: str, content: Content) -> Markup:
    return tag("section", tag("h2", title), content or _aside("None in this job."), id=name)


def _aside(text: str) -> Markup:
    return tag("p", text, class_="aside")


def _header(status: Status) -> Markup:
    job, standing = status.job, status.standing
    health = ("unhealthy", "failed") if status.summary.problems else ("healthy", "ok")
    badges = [(standing.state, "skipped" if standing.is_over else "rejected"), health]
    started = datetime.fromtimestamp(job.created_at, UTC)
    return tag(
        "header",
        tag("p", "pagelake job report", class_="kicker"),
        tag(
            "h1",
            tag("bdi", job.name or job.id),
            [tag("span", text, class_=f"badge {c}") for text, c in badges],
        ),
        _aside(f"{job.kind.capitalize()} job {job.id}, started {started:%Y-%m-%d %H:%M} UTC"),
    )


def _totals(status: Status) -> Markup:
    summary = status.summary
    counts = {name: summary.pages[name] for name in STATUSES}
    totals = {"pages": summary.pages.total(), **counts, "rows": summary.rows, "rejects": summary.rejects}
    cards = [
        tag("div", tag("b", f"{count:,}"), tag("span", name), class_=name) for name, count in totals.items()
    ]
    return tag("section", tag("div", cards, class_="cards"), share_bar(counts), id="totals")


def _alerts(status: Status) -> Iterator[Markup]:
    summary = status.summary
    if not status.standing.is_over:
        advice = f" Next: {status.standing.advice}." if status.standing.advice else ""
        yield tag(
            "p", f"The job has not ended, so these figures are partial.{advice}", class_="alert rejected"
        )
    for problem in summary.problems[:_MOST_PROBLEMS]:
        yield tag("p", tag("b", problem.host or "The list"), f": {problem.message}", class_="alert failed")
    if (more := len(summary.problems) - _MOST_PROBLEMS) > 0:
        yield tag("p", f"And {more:,} more such problems.", class_="alert failed")
    for note in summary.notes:
        yield tag("p", note, class_="alert skipped")


def _hosts(status: Status) -> Content:
    rows: list[list[Content | int]] = []
    for each in status.hosts:
        counts = {name: getattr(each, name) for name in STATUSES}
        rows.append([each.host or "(no host)", share_bar(counts), *counts.values(), each.rows])
    if not rows:
        return None
    cut = f"{len(rows)} of {status.host_count:,} hosts: unhealthy ones first, then by failures and size."
    shown = table(["host", "share", *STATUSES, "rows"], rows, range(2, 7))
    return _aside(cut) if status.host_count > len(rows) else None, shown


def _reasons(status: Status) -> Content:
    summary = status.summary
    rows: list[list[Content | int]] = [
        [
            each.pages,
            tag("span", each.status, class_=f"badge {each.status}"),
            clipped(each.reason, 300),
            link(each.example),
        ]
        for each in summary.reasons
    ]
    if not rows:
        return None
    rest = _aside(f"Pages with rarer reasons: {summary.other_reasons:,}.") if summary.other_reasons else None
    return table(["pages", "status", "reason", "for example"], rows, [0]), rest


def _fill(facts: TableFacts, status: Status) -> Iterator[Markup]:
    for host, points in facts.trends.items():
        problems = (each for each in status.summary.problems if host is None or each.host == host)
        fallen = {each.field for each in problems if each.schema == facts.name}
        yield tag("h3", facts.name, tag("span", f" on {host}", class_="faint") if host else None)
        yield _aside(_period(points))
        counts = [point.rows for point in points]
        plots = [
            _figure("rows", points, [n / max(counts) for n in counts], [f"{n:,}" for n in counts], "count")
        ]
        never = []
        for number, field in enumerate(facts.fields):
            if any(shares := [point.filled[number] / point.rows for point in points]):
                kind = "fallen" if field in fallen else None
                plots.append(_figure(field, points, shares, list(map(percent, shares)), kind))
            else:
                never.append(field)
        yield tag("div", plots, class_="plots")
        if never:
            yield tag("p", tag("b", "Never filled: "), ", ".join(never), class_="aside")


def _period(points: Sequence[Point]) -> str:
    if len(points) == 1:
        return "No earlier job has rows of these hosts, so there is one point."
    first, last = (f"{point.at:%Y-%m-%d %H:%M}" for point in (points[0], points[-1]))
    return (
        f"{len(points)} jobs, from {first} to {last} UTC. Rates run from 0 to 100%; the figure is this job's."
    )


def _figure(
    name: str, points: Sequence[Point], heights: Sequence[float], labels: Sequence[str], kind: str | None
) -> Markup:
    caption = tag("figcaption", tag("span", name), tag("b", labels[-1]))
    return tag("figure", caption, time_plot(name, points, heights, labels), class_=kind)


def _rejects(rejects: Sequence[Row]) -> Content:
    rows: list[list[Content | int]] = []
    for each in rejects:
        fields = list(each["record"].items())[:_MOST_REJECT_FIELDS]
        record = tag(
            "dl", [(tag("dt", clipped(name, 80)), tag("dd", _value(value))) for name, value in fields]
        )
        errors = tag("ul", [tag("li", clipped(error, 300)) for error in each["errors"][:_MOST_REJECT_FIELDS]])
        fate = "Kept, without the bad value." if each["kept"] else "The record was dropped."
        rows.append([each["alike"], (link(each["page_url"]), record), (errors, _aside(fate))])
    if not rows:
        return None
    about = _aside(
        f"One example for each host and kind of error, up to {MOST_REJECTS}. The table rejects has all."
    )
    return about, table(["alike", "record", "errors"], rows, [0])


def _samples(facts: TableFacts) -> Content:
    fields = [
        name for name in facts.fields if any(row.get(name) not in (None, []) for _, row in facts.samples)
    ]
    rows = [[*(_value(row.get(name)) for name in fields), link(url)] for url, row in facts.samples]
    return tag("h3", facts.name), table([*fields, "page_url"], rows)


def _value(value: object) -> Markup:
    if value is None:
        return tag("span", "null", class_="faint")
    text = (
        value
        if isinstance(value, str)
        else orjson.dumps(value, option=orjson.OPT_NAIVE_UTC).decode().strip('"')
    )
    return tag("bdi", clipped(text, 160))


def _cost(facts: Facts) -> Iterator[Markup]:
    if facts.stack_charges:
        yield tag("h3", "AWS" if facts.on_stack else "On AWS, had it run on a stack")
        yield _aside(
            "A rough estimate from the job's pages, hosts and pace, at us-east-1 list prices. It is not"
            " metered, and leaves out storage, queries and the free tier."
        )
        yield _charges(facts.stack_charges)
    if facts.model_charges:
        yield tag("h3", "Models")
        yield _aside("The tokens that this job's calls reported, at list prices. Stored answers are free.")
        yield _charges(facts.model_charges)


def _charges(charges: Sequence[Charge]) -> Markup:
    rows: list[list[Content | int]] = [
        [each.item, round(each.amount), _dollars(each.dollars)] for each in charges
    ]
    known = [each.dollars for each in charges if each.dollars is not None]
    total = _dollars(sum(known) if len(known) == len(charges) else None)
    return table(["item", "amount", "cost"], [*rows, [tag("b", "Total"), None, tag("b", total)]], [1, 2])


def _dollars(amount: float | None) -> str:
    if amount is None:
        return "price unknown"
    return f"${amount:,.2f}" if amount >= 1 else f"${amount:.4f}" if amount >= 0.0001 else "<$0.0001"
