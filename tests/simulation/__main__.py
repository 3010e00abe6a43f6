"""python -m tests.simulation [--seeds N] [--first SEED] [--side laptop|remote|moto] [--trace]"""

import argparse
import os
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import tests.conftest  # noqa: F401 - sets the dummy AWS credentials
from tests.simulation.simulate import SEEDS_FOR_A_SHOP, run_seed


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation")
    parser.add_argument("--seeds", type=int, default=1000, help="how many to run")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--side", choices=["laptop", "remote", "moto"], help="by default the first two")
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--trace", action="store_true", help="print every step")
    options = parser.parse_args()
    began, seeds = time.monotonic(), range(options.first, options.first + options.seeds)
    with ProcessPoolExecutor(options.processes) as pool:
        passed = list(filter(None, pool.map(partial(run_seed, options), seeds, chunksize=SEEDS_FOR_A_SHOP)))
    points = set().union(*(faults.passed for faults in passed))
    hit = set().union(*(faults.crashes for faults in passed))
    events = sum((faults.events for faults in passed), Counter())
    print(f"{len(passed)} of {len(seeds)} seeds passed in {time.monotonic() - began:.0f} s")
    print(", ".join(f"{number} {event}" for event, number in sorted(events.items())))
    print(f"crashes hit {len(hit)} of {len(points)} points")
    if len(points - hit) <= 20:
        for point in sorted(points - hit):
            print("  never hit:", *point)
    return len(passed) < len(seeds)


if __name__ == "__main__":
    sys.exit(main())
