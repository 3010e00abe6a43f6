"""`render: auto` in the extract stage: sends pages back for a browser, and learns from what returns."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

from pagelake.catalog.snapshots import Snapshots
from pagelake.extraction.outcome import Extraction
from pagelake.extraction.page import Page
from pagelake.frontier.reopen import reopen_for_render
from pagelake.ports import Item, Key, Ports, update
from pagelake.raw.capture import Address, Capture
from pagelake.render import futility
from pagelake.render.futility import Fingerprint, digest
from pagelake.render.needs import has_placeholders, is_hollow, lacks_values, wants_browser
from pagelake.render.notes import CUT_SHORT_HEADER, DATA_REQUESTS_HEADER, FAILED_REQUEST_HEADER
from pagelake.render.sections import Sighting, learn, section_of, sections_key
from pagelake.render.shell import is_html, is_shell
from pagelake.urls import host_of

# Longer than a queue keeps a message, so that no redelivery outlives the decision about its page.
MEMORY_SECONDS = 30 * 86400

_INERT = "not tried, because the scripts of pages like this one changed nothing"
_RESTING = "not tried this time, because the last renders of this page added nothing"


class Escalation:
    """One bundle's worth of decisions. Each is stored, so a redelivered bundle meets the same ones."""

    def __init__(self, ports: Ports) -> None:
        self._ports = ports
        self._diverted: list[tuple[Capture, Address]] = []
        self._sightings: dict[str, dict[tuple[str, bool], Sighting]] = defaultdict(dict)
        self._hosts_with_scripts: set[str] = set()

    def diverts(
        self, capture: Capture, address: Address, page: Page, extraction: Extraction, live: bool
    ) -> bool:
        """True if a rendered copy takes this capture's place, so that nothing is committed for it.

        Otherwise `capture` and `extraction` are amended to say what rendering left undone, if anything.
        """
        if capture.rendered:
            extraction.reason = extraction.reason or _doubt_about(capture, extraction)
            if live:
                self._learn_from(capture, page, extraction)
            return False
        undecided = capture.may_render and not capture.render_error
        if undecided and self._goes_to_browser(capture, address, page, extraction, live):
            return True
        if capture.render_error and is_hollow(page, extraction):
            # As a failure it leaves the URL's earlier rows in place.
            extraction.status, extraction.reason = "failed", "the page's content is left to its scripts"
            extraction.rows, extraction.rejects, extraction.questions = [], [], []
        return False

    def flush(self) -> None:
        if self._diverted:
            reopen_for_render(self._ports, self._diverted)
        state = self._ports.state
        # A host that never needed a browser costs one read a bundle, and no write.
        known = state.get_many(map(sections_key, self._sightings)) if self._sightings else {}
        for host, sightings in self._sightings.items():
            if host in self._hosts_with_scripts or sections_key(host) in known:
                self._change(sections_key(host), partial(learn, sightings=sightings.values()))
        self._diverted = []
        self._sightings.clear()

    def _goes_to_browser(
        self, capture: Capture, address: Address, page: Page, extraction: Extraction, live: bool
    ) -> bool:
        if not wants_browser(page, extraction):
            if live and is_html(page.content_type):
                self._sight(capture, needed_browser=False)
            return False
        decision = self._read(_decision_key(capture)) or (self._decide(capture, page) if live else None)
        if decision is None:
            return False
        if decision["refusal"]:
            capture.render_error = decision["refusal"]
            return False
        if live:
            self._diverted.append((capture, address))
            self._hosts_with_scripts.add(host_of(capture.url))
        return True

    def _decide(self, capture: Capture, page: Page) -> dict[str, Any]:
        fingerprint = Fingerprint.of(page.document)
        configuration = Snapshots(self._ports).current().config.digest
        decision = {
            "shell": is_shell(page.document),
            "fingerprint": list(fingerprint),
            "version": digest([fingerprint.page, configuration, repr(capture.pipelines)]),
        }
        refusal = self._refusal(capture, fingerprint, decision)
        key = _decision_key(capture)
        item = Item(*key, {**decision, "refusal": refusal}, expires=self._ports.now() + MEMORY_SECONDS)
        return item.value if self._ports.state.replace(item, None) else self._read(key)

    def _refusal(self, capture: Capture, fingerprint: Fingerprint, decision: dict[str, Any]) -> str | None:
        keys = _template_key(capture, fingerprint), _history_key(capture)
        stored = self._ports.state.get_many(keys)
        template, history = (stored[key].value if key in stored else {} for key in keys)
        # Shells all look alike, so one that stayed empty says nothing about the next.
        if not decision["shell"] and futility.is_inert(template, self._ports.now()):
            return _INERT
        if futility.is_resting(history, decision["version"]):
            self._change(keys[1], lambda _: futility.note_skip(history, capture.job_id))
            return _RESTING
        return None

    def _learn_from(self, capture: Capture, page: Page, extraction: Extraction) -> None:
        decision = self._read(_decision_key(capture))
        if not decision:
            return
        if decision["shell"]:
            helped = not is_shell(page.document) or bool(extraction.rows and not extraction.lacks_fields)
        else:
            helped = not lacks_values(extraction)
        before = Fingerprint(*decision["fingerprint"])
        quiet = capture.headers.get(DATA_REQUESTS_HEADER) == "0"
        inert = not helped and quiet and Fingerprint.of(page.document) == before
        if not decision["shell"]:
            note = partial(futility.note_template, page=digest([capture.url]), inert=inert)
            self._change(_template_key(capture, before), partial(note, now=self._ports.now()))
        if helped:
            self._change(_history_key(capture), lambda history: {} if history else None)
            self._hosts_with_scripts.add(host_of(capture.url))
        else:
            futile = partial(futility.note_futile, version=decision["version"], job_id=capture.job_id)
            self._change(_history_key(capture), futile)
        self._sight(capture, needed_browser=helped)

    def _sight(self, capture: Capture, needed_browser: bool) -> None:
        section = section_of(capture.url)
        name = (capture.url if needed_browser else section, needed_browser)
        self._sightings[host_of(capture.url)][name] = Sighting(section, capture.job_id, needed_browser)

    def _read(self, key: Key) -> dict[str, Any]:
        item = self._ports.state.get(*key)
        return item.value if item else {}

    def _change(self, key: Key, change: Callable[[dict[str, Any]], dict[str, Any] | None]) -> None:
        update(self._ports.state, *key, change, expires=self._ports.now() + MEMORY_SECONDS)


def _doubt_about(rendered: Capture, extraction: Extraction) -> str | None:
    if CUT_SHORT_HEADER in rendered.headers:
        return "the page was still growing when its timeout came, so there may be more"
    if failure := rendered.headers.get(FAILED_REQUEST_HEADER):
        return f"some of the page's data did not come: {failure}"
    return "a value still looks like a placeholder after rendering" if has_placeholders(extraction) else None


def _key(capture: Capture, name: str) -> Key:
    return f"render#{host_of(capture.url)}", name


def _decision_key(capture: Capture) -> Key:
    return _key(capture, f"decision#{digest([capture.job_id, capture.url])}")


def _history_key(capture: Capture) -> Key:
    return _key(capture, f"page#{digest([capture.url])}")


def _template_key(capture: Capture, fingerprint: Fingerprint) -> Key:
    return _key(capture, f"template#{digest([section_of(capture.url), fingerprint.template])}")
