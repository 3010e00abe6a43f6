"""Remembers renders that brought nothing, so that a page which is simply broken is not rendered for ever."""

import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from pagelake import html
from pagelake.render.shell import visible_text

FUTILE_TRIES = 3
MAX_JOBS_SKIPPED = 8
TEMPLATE_SECONDS = 7 * 86400


class Fingerprint(NamedTuple):
    template: str
    """Equal for pages with the same kinds of element and the very same scripts."""
    page: str
    """Equal for one page over time, though its tokens and nonces change."""

    @classmethod
    def of(cls, document: html.Document) -> Fingerprint:
        kinds = sorted({_kind_of(element) for element in document.iter_elements()})
        scripts = [(script.attr("src") or "", script.text) for script in document.select("script")]
        return cls(
            template=digest([*kinds, *(source + code for source, code in scripts)]),
            page=digest([*kinds, *(f"{src}{len(code)}" for src, code in scripts), visible_text(document)]),
        )


def digest(parts: Iterable[str]) -> str:
    return hashlib.blake2b("\n".join(parts).encode(errors="replace"), digest_size=12).hexdigest()


def _kind_of(element: html.Element) -> str:
    filled = sorted(name for name, value in element.attrs.items() if value)
    return f"{element.tag} {element.attr('class')} {filled}"


def is_inert(template: dict[str, Any], now: float) -> bool:
    """Whether this template's scripts were seen to do nothing, on several pages and on no page otherwise."""
    return len(template.get("inert", ())) >= FUTILE_TRIES and now < template["until"]


def note_template(template: dict[str, Any], page: str, inert: bool, now: float) -> dict[str, Any] | None:
    if template.get("active"):
        return None
    if not inert:
        return {"active": True}
    pages = template["inert"] if now < template.get("until", 0) else []
    if page in pages or len(pages) >= FUTILE_TRIES:
        return None
    return {"inert": [*pages, page], "until": now + TEMPLATE_SECONDS}


def is_resting(history: dict[str, Any], version: str) -> bool:
    """Whether this job skips a URL whose last renders, of the same HTML and map, brought nothing."""
    return history.get("version") == version and len(history["skipped"]) < _jobs_to_skip(history["futile"])


def note_skip(history: dict[str, Any], job_id: str) -> dict[str, Any]:
    return {**history, "skipped": sorted({*history["skipped"], job_id})}


def note_futile(history: dict[str, Any], version: str, job_id: str) -> dict[str, Any] | None:
    if history.get("job") == job_id:
        return None
    futile = history["futile"] + 1 if history.get("version") == version else 1
    return {"version": version, "job": job_id, "futile": min(futile, 10), "skipped": []}


def _jobs_to_skip(futile: int) -> int:
    return 0 if futile < FUTILE_TRIES else min(2 << (futile - FUTILE_TRIES), MAX_JOBS_SKIPPED)
