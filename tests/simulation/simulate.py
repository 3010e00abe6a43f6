"""One seed's run, judged against a clean run of the same shop."""

import os
import random
import tempfile
import threading
import traceback
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from tests.simulation.faults import Faults
from tests.simulation.shop import Shop
from tests.simulation.sides import open_side
from tests.simulation.story import Story
from tests.simulation.views import check_endings, check_equal
from tests.simulation.world import World

SIZE = 12
SEEDS_FOR_A_SHOP = 16


def simulate(seed, side=None, size=SIZE, hit=None, on_trace=None):
    """Returns the world as it ended, or raises. Without `side`, seeds take the two local modes in turns."""
    shop = seed // SEEDS_FOR_A_SHOP
    clean = clean_run(shop, size)
    side = side or ("laptop", "remote")[seed // (SEEDS_FOR_A_SHOP // 2) % 2]
    world, story = _run(Shop(shop, size), Faults(seed, hit), side, on_trace)
    check_endings(story.committed_at_end, list(clean.values())[-1])
    for when, rows in story.views.items():
        check_equal(rows, clean[when], when)
    return world


@lru_cache(maxsize=4)
def clean_run(shop, size=SIZE):
    """The views after each part of the story, with one worker a queue and no fault."""
    _, story = _run(Shop(shop, size), Faults(), "laptop")
    return story.views


@contextmanager
def open_world(web, faults, side):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pagelake-simulation-")))
        world = World(stack.enter_context(open_side(side, folder)), web, faults)
        for name, value in _stand_ins(faults).items():
            stack.enter_context(mock.patch(name, value))
        yield world


def _run(shop, faults, side, on_trace=None):
    with open_world(shop.web, faults, side) as world:
        story = Story(world, shop)
        try:
            world.run(story.tell)
        finally:
            if on_trace:
                on_trace(world.trace)
    world.web.check_pacing()
    return world, story


def _stand_ins(faults):
    names, urandom, thread = random.Random(faults.random.random()), os.urandom, threading.get_ident()
    return {
        "os.urandom": lambda size: (
            names.randbytes(size) if threading.get_ident() == thread else urandom(size)
        ),
        # Processes die here, but the power never fails.
        "os.fsync": lambda descriptor: None,
        "pagelake.maintain.sources._openers": SimpleNamespace(map=map),
        # Small bounds make a small shop cross them as a large one does.
        "pagelake.fetch.turn.TURN_PAGES": faults.pick(20_000, 3, 20_000, 20_000),
        "pagelake.fetch.archive.BUNDLE_CAPTURES": faults.pick(2000, 3, 2000),
        "pagelake.intake.stage._BATCH": faults.pick(2000, 4, 2000),
    }


def run_seed(options, seed):
    on_trace = (lambda trace: print(*trace, sep="\n", flush=True)) if options.trace else None
    try:
        return simulate(seed, options.side, on_trace=on_trace).faults
    except Exception as error:  # noqa: BLE001 - the per-seed boundary
        detail = error if isinstance(error, AssertionError) else traceback.format_exc()
        print(f"seed {seed} failed: {detail}", flush=True)
        return None
