import random
import threading
from contextlib import suppress
from types import SimpleNamespace

import pytest

from pagelake.extract.duplicates import MAX_MEMBERS, Contest, Duplicates
from pagelake.extraction.engine import Engine
from pagelake.extraction.page import Page
from pagelake.local.sqlite import SqliteState


def words(seed, count=400):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("abcdefghij", k=5)) for _ in range(count))


def article(path, text, job="job", menu=""):
    html = f"<nav>{menu}</nav><main><article><h1>News</h1><p>{text}</p></article></main>"
    return Page(f"https://a.test{path}", html.encode(), job_id=job)


def engine(allow="*", field="h1"):
    conditions = [{"kind": "fingerprint"}, {"kind": "url_patterns", "params": {"allow": allow}}]
    return Engine.from_file("f", {"conditions": conditions, "fields": [{"name": "t", "css": field}]})


@pytest.fixture
def memory():
    return Duplicates(SimpleNamespace(state=SqliteState(":memory:"), now=lambda: 0))


def statuses(engine, memory, *pages):
    return [engine.extract(page, memory).status for page in pages]


def test_only_the_first_of_near_duplicates_passes(memory):
    first, near, other = article("/1", words(1)), article("/2", f"{words(1)} today"), article("/3", words(2))
    assert statuses(engine(), memory, first, near, other) == ["ok", "skipped", "ok"]
    assert (
        engine().extract(near, memory).reason == "condition fingerprint: a near duplicate of https://a.test/1"
    )


def test_a_large_shared_menu_makes_no_duplicates(memory):
    menu = "".join(f"<a href=/{n}>{words(n, 3)}</a> " for n in range(600))
    pages = [article(f"/{n}", words(-n, 40), menu=menu) for n in (1000, 1001)]
    assert statuses(engine(), memory, *pages) == ["ok", "ok"]


def test_a_page_is_no_duplicate_of_itself_of_another_job_or_for_being_empty(memory):
    again = [article("/1", words(1)), article("/1", words(1)), article("/1", f"{words(1)} edited")]
    empty = [Page(f"https://a.test/e{n}", b"<img>", job_id="job") for n in (1, 2)]
    assert statuses(engine(), memory, *again, article("/2", words(1), job="next"), *empty) == ["ok"] * 6


def test_reprocessing_with_another_map_keeps_the_survivor(memory):
    first, second = article("/1", words(1)), article("/2", words(1))
    assert statuses(engine(), memory, first, second) == ["ok", "skipped"]
    assert statuses(engine(field="p"), memory, second, first) == ["skipped", "ok"]


def test_a_survivor_that_conditions_now_exclude_makes_way(memory):
    first, second = article("/1", words(1)), article("/2", words(1))
    assert statuses(engine(), memory, first, second) == ["ok", "skipped"]
    assert statuses(engine(allow="/2"), memory, first, second) == ["skipped", "ok"]


class Crash(Exception):
    pass


class Stepped:
    """A real store that calls `before` ahead of each single read or write, as a batch is not atomic."""

    def __init__(self, state, before):
        self._state, self._before = state, before

    def get(self, *key):
        self._before()
        return self._state.get(*key)

    def replace(self, item, version):
        self._before()
        return self._state.replace(item, version)

    def get_many(self, keys):
        return {key: item for key in keys if (item := self.get(*key))}

    def create_many(self, items):
        return [item for item in items if self.replace(item, None)]


def near(number, family=0):
    signature = random.Random(family).choices(range(2**32), k=128)
    signature[number * 8 % 128] += 1
    return signature


def race(seed, count):
    """Pages enter together, one call at a time in a seeded order. Some crash, and are tried again."""
    rng, state, verdicts = random.Random(seed), SqliteState(":memory:"), {}
    turns, stepped = [threading.Semaphore(0) for _ in range(count)], threading.Semaphore(0)

    def enter(number):
        def wait():
            stepped.release()
            turns[number].acquire()
            if rng.random() < 0.005:
                raise Crash

        while number not in verdicts:
            with suppress(Crash):
                verdicts[number] = Contest(Stepped(state, wait), "job", 0.9).enter(
                    f"{seed}/{number}", near(number)
                )
        stepped.release()

    for number in range(count):
        threading.Thread(target=enter, args=(number,), daemon=True).start()
        stepped.acquire()
    while waiting := [number for number in range(count) if number not in verdicts]:
        number = rng.choice(waiting)
        for _ in range(rng.choice([1, 1, 1, 5, 20])):
            if number not in verdicts:
                turns[number].release()
                assert stepped.acquire(timeout=60)
    return state, verdicts


def test_any_interleaving_with_crashes_leaves_exactly_one_survivor():
    for seed in range(60):
        state, verdicts = race(seed, 2 + seed % 3)
        assert list(verdicts.values()).count(None) == 1, seed
        again = {
            number: Contest(state, "job", 0.9).enter(f"{seed}/{number}", near(number)) for number in verdicts
        }
        assert again == verdicts


def test_a_shared_template_bounds_the_work_and_hides_no_equal_page():
    state, calls = SqliteState(":memory:"), []
    contest = Contest(Stepped(state, lambda: calls.append(1)), "job", 0.9)
    signatures = [near(0)[:96] + near(0, family)[96:] for family in range(1, 4 * MAX_MEMBERS)]
    costs = []
    for number, signature in enumerate(signatures):
        calls.clear()
        assert contest.enter(f"/{number}", signature) is None
        costs.append(len(calls))
    assert costs[-1] == costs[2 * MAX_MEMBERS]
    assert contest.enter("/copy", signatures[-1]) == f"/{len(signatures) - 1}"
