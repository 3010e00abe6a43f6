"""Random histories give the tables that a plain-Python statement of the rules gives.

PAGELAKE_SEEDS=500 runs more of them.
"""

import os
import random
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace

import pytest

from pagelake.config.retention import Retention
from pagelake.maintain import ageing
from pagelake.maintain.upkeep import upkeep
from tests.support.tables import DAY, PRODUCT, START, Killed, Mortal, StoredLake, items, listing_map, page

SEEDS = int(os.environ.get("PAGELAKE_SEEDS", "8"))
TABLES = ("product", "offer")
VERSIONS = 3
URLS = ["https://a.example/1", "https://a.example/2", "https://b.example/1", "https://a.example.org/1"]
JOBS = [f"job{number}" for number in range(5)]


def files(version):
    """Each version of the configuration reads its own part of a page."""
    pipelines = []
    for table in TABLES:
        params = {"schema_id": table, "map": listing_map(f"li.{table}{version}")}
        pipelines.append(
            {
                "conditions": [{"kind": "url_labels", "params": {"deny": [f"skip{version}"]}}],
                "steps": [{"kind": "extractor", "params": {"kind": "data_map", "params": params}}],
            }
        )
    return {"pagelake.json": {"pipelines": pipelines}} | {f"schemas/{name}.json": PRODUCT for name in TABLES}


@dataclass
class Attempt:
    url: str
    job: str
    day: int
    status: int
    readings: list
    """By version: None if it is skipped, or else each table's (sku, price) pairs."""
    version: int | None = None
    """The one that extracted it last."""

    @classmethod
    def random(cls, rng, day):
        def records():
            prices = rng.choice([[1, 2], [1, 2], [1, 2, "bad"], ["bad"]])
            return [(rng.choice("xyz"), rng.choice(prices)) for _ in range(rng.choice([0, 1, 1, 2, 3]))]

        readings = [None if rng.random() < 0.15 else {t: records() for t in TABLES} for _ in range(VERSIONS)]
        return cls(rng.choice(URLS), rng.choice(JOBS), day, rng.choice([200] * 8 + [404, 500]), readings)

    def capture(self):
        parts = [(f"{t}{v}", each[t]) for v, each in enumerate(self.readings) if each for t in TABLES]
        labels = [f"skip{version}" for version, each in enumerate(self.readings) if not each]
        body = "".join(items(records, css_class) for css_class, records in parts)
        return page(self.url, self.job, self.day, body, self.status, labels=labels)

    def found(self, table):
        reading = self.readings[self.version] if self.status == 200 else None
        return reading[table] if reading else []

    def valid(self, table):
        return [record for record in self.found(table) if record[1] != "bad"]

    @property
    def outcome(self):
        if self.status != 200:
            return "failed"
        if not self.readings[self.version]:
            return "skipped"
        return "rejected" if any(map(self.found, TABLES)) and not any(map(self.valid, TABLES)) else "ok"

    def decides(self, table):
        if self.outcome == "ok":
            return bool(self.valid(table)) or not self.found(table)
        return self.outcome == "skipped" or self.status == 404


def winners(attempts):
    done = [attempt for attempt in attempts if attempt.version is not None]
    return {(each.url, each.job): each for each in sorted(done, key=lambda a: (a.status != 500, a.day))}


def unmatched(records, others):
    """Of (place, sku, price): equal records cancel out, earliest first."""
    spare = Counter(each[1:] for each in others)
    for each in sorted(records, key=lambda each: each[0]):
        spare[each[1:]] -= 1
        if spare[each[1:]] < 0:
            yield each


def differences(before, now):
    """What does not cancel out pairs up by key in page order."""

    def keyed(records, others):
        seen = Counter()
        for _, sku, price in unmatched(records, others):
            seen[sku] += 1
            yield (sku, seen[sku]), price

    left, came = dict(keyed(before, now)), dict(keyed(now, before))
    for key in left.keys() | came.keys():
        old, new = left.get(key), came.get(key)
        change = "added" if old is None else "removed" if new is None else "changed"
        yield f"{change} {key[0]}={new or old} {old or ''}"


def changes(fetches, table):
    """A record that is missing waits while its key has more rejects than it had, unless that key arrives."""
    before, rejected, waiting = [], Counter(), []
    for fetch in fetches:
        now = [(place, *record) for place, record in enumerate(fetch.valid(table))]
        came = list(unmatched(now, before))
        waiting += [(each, rejected[each[1]]) for each in unmatched(before, now)]
        before, rejected = now, Counter(sku for sku, price in fetch.found(table) if price == "bad")
        arrived = {sku for _, sku, _ in came}
        held = [(each, had) for each, had in waiting if rejected[each[1]] > had and each[1] not in arrived]
        left = [each for each, had in waiting if (each, had) not in held]
        waiting = held
        yield from ((fetch, change) for change in differences(left, came))


def expected(attempts):
    tables, by_url = Counter(), defaultdict(list)
    for fetch in sorted(winners(attempts).values(), key=lambda each: each.day):
        by_url[fetch.url].append(fetch)
        tables["pages", fetch.url, fetch.job, fetch.day, fetch.outcome] += 1
        for table in TABLES:
            place = fetch.url, fetch.job, fetch.day
            tables.update((f"{table}_history", *place, f"{s}={p}") for s, p in fetch.valid(table))
            tables["rejects", *place, table] += len(fetch.found(table)) - len(fetch.valid(table))
    for table in TABLES:
        for url, fetches in by_url.items():
            deciding = [each for each in fetches if each.decides(table)]
            tables.update((f"{table}_changes", url, f.job, f.day, c) for f, c in changes(deciding, table))
            for last in deciding[-1:]:
                tables.update((table, url, last.job, last.day, f"{s}={p}") for s, p in last.valid(table))
    return +tables


def actual(lake):
    record = "sku || '=' || price"
    values = {"pages": "status", "rejects": "schema_id"}
    for table in TABLES:
        values |= {table: record, f"{table}_history": record}
    values["product_changes"] = values["offer_changes"] = (
        f"concat(change, ' ', {record}, ' ', previous.price)"
    )
    day = f"((epoch(fetched_at) - {START}) / {DAY})::int"
    selects = [
        f"SELECT '{name}', page_url, job_id, {day}, {value} FROM {name}" for name, value in values.items()
    ]
    return Counter(lake.rows(" UNION ALL ".join(selects)))


def current(tables):
    return {row: count for row, count in tables.items() if row[0] in TABLES}


class Story:
    def __init__(self, folder, seed):
        self.rng = random.Random(seed)
        self.lake = StoredLake(folder, files(0))
        self.version, self.attempts, self.waiting, self.delivered = 0, [], [], []
        days = self.rng.sample(range(100), 100)
        self.days = iter(sorted(days, key=lambda day: day + self.rng.uniform(0, 20)))

    def fetch(self):
        attempts = [Attempt.random(self.rng, next(self.days)) for _ in range(self.rng.randint(2, 6))]
        self.attempts += attempts
        self.waiting.append((self.lake.store(*(each.capture() for each in attempts)), attempts))
        while self.waiting and self.rng.random() < 0.7:
            body, attempts = self.waiting.pop(self.rng.randrange(len(self.waiting)))
            self.lake.stage.handle(body)
            self.delivered.append(body)
            self._extracted(attempts)

    def repeat(self):
        for body in self.rng.sample(self.delivered, min(2, len(self.delivered))):
            self.lake.stage.handle(body)

    def reprocess(self, latest=False):
        self.version = self.rng.choice([each for each in range(VERSIONS) if each != self.version])
        self.lake.publish(files(self.version))
        fetches, since = list(winners(self.attempts).values()), self.rng.randrange(60)
        # The hardest case: what was current stops being good, and older fetches are not done again.
        newest = tuple(each.job for each in sorted(fetches, key=lambda each: each.day)[-2:]) or ("none",)
        choices = [
            ({"jobs": newest}, [each for each in fetches if each.job in newest]),
            ({}, self.attempts),
            ({"since": START + since * DAY}, [each for each in fetches if each.day >= since]),
            ({"sites": ("a.example",)}, [each for each in fetches if "//a.example/" in each.url]),
        ]
        only, attempts = choices[0] if latest else self.rng.choice(choices)
        if not fetches:  # With empty tables, options choose among all of raw/.
            only, attempts = {}, self.attempts
        self.lake.reprocess(**only)
        self._extracted(attempts)

    def compact(self):
        rng, ports = self.rng, self.lake.ports
        self.lake.skew += rng.choice([0, 4000])
        objects = Mortal(ports.objects, rng.randrange(12)) if rng.random() < 0.3 else ports.objects
        options = {"thorough": rng.random() < 0.8, "unread": lambda: rng.random() < 0.5}
        with suppress(Killed):
            upkeep(replace(ports, objects=objects), 0 if rng.random() < 0.25 else float("inf"), **options)

    def _extracted(self, attempts):
        for attempt in attempts:
            attempt.version = self.version

    def tell(self, compacting):
        steps = [self.fetch] * 4 + [self.repeat, self.reprocess] + [self.compact] * 3 * compacting
        for _ in range(15):
            self.rng.choice(steps)()
        if compacting:
            self.rng.choice([self.compact, self.lake.compact])()
        self.reprocess(latest=True)
        assert actual(self.lake) == expected(self.attempts)
        if compacting:
            self.lake.compact()
            assert actual(self.lake) == expected(self.attempts)

    def expire(self):
        self.lake.skew += 3 * DAY
        self.lake.compact(retention=Retention(history_days=1, raw_days=1))
        assert current(actual(self.lake)) == current(expected(self.attempts))


@pytest.mark.parametrize("seed", range(SEEDS // 4))
def test_the_views_follow_the_rules(tmp_path, seed):
    Story(tmp_path, seed).tell(compacting=False)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_compaction_even_killed_changes_no_answer_and_retention_no_current_one(tmp_path, shrink, seed):
    if seed % 2:
        shrink()
    story = Story(tmp_path, seed)
    story.tell(compacting=True)
    story.expire()


def test_the_model_notices_when_compaction_forgets_the_past(tmp_path, monkeypatch):
    monkeypatch.setattr(ageing, "needs_past", lambda commits: False)
    with pytest.raises(AssertionError):
        for seed in range(42, 92):
            Story(tmp_path / str(seed), seed).tell(compacting=True)
