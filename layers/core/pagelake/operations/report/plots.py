"""Small inline SVG plots."""

from collections.abc import Mapping, Sequence

from pagelake.operations.report.facts import Point
from pagelake.operations.report.markup import Markup, tag

_WIDTH, _HEIGHT, _MARGIN = 200, 64, 5


def percent(share: float) -> str:
    """Never rounded to 0% or 100%, which would say "none" or "all"."""
    return f"{share:.0%}" if share in (0, 1) or 0.01 <= share <= 0.99 else ">99%" if share > 0.5 else "<1%"


def share_bar(counts: Mapping[str, int]) -> Markup:
    """A part for each status, which is also its class."""
    total, start, parts = sum(counts.values()), 0.0, []
    for status, count in counts.items():
        if count:
            width = 100 * count / total
            label = tag("title", f"{count:,} {status}")
            parts.append(tag("rect", label, x=f"{start:.2f}", width=f"{width:.2f}", height=1, class_=status))
            start += width
    return tag("svg", parts, viewBox="0 0 100 1", preserveAspectRatio="none", class_="bar", role="img")


def time_plot(name: str, points: Sequence[Point], heights: Sequence[float], labels: Sequence[str]) -> Markup:
    """Heights run from 0 to 1, and each job stands at its time."""
    span = (points[-1].at - points[0].at).total_seconds()
    along = [(point.at - points[0].at).total_seconds() / span if span else 1 for point in points]
    spots = [(_x(x), _y(height)) for x, height in zip(along, heights, strict=True)]
    line = " ".join(f"{x},{y}" for x, y in spots)
    grid = [tag("line", x1=_x(0), x2=_x(1), y1=_y(level), y2=_y(level)) for level in (0, 0.5, 1)]
    area = tag("polygon", points=f"{spots[0][0]},{_y(0)} {line} {spots[-1][0]},{_y(0)}")
    dots = [
        tag(
            "circle", tag("title", f"{point.at:%Y-%m-%d %H:%M}, job {point.job_id}: {label}"), cx=x, cy=y, r=2
        )
        for point, label, (x, y) in zip(points, labels, spots, strict=True)
    ]
    described = f"{name}, from the oldest job to this one: {', '.join(labels)}"
    shapes = grid, area, tag("polyline", points=line), dots
    return tag(
        "svg", shapes, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", class_="plot", role="img", aria_label=described
    )


def _x(share: float) -> float:
    return round(_MARGIN + share * (_WIDTH - 2 * _MARGIN), 1)


def _y(share: float) -> float:
    return round(_HEIGHT - _MARGIN - share * (_HEIGHT - 2 * _MARGIN), 1)
