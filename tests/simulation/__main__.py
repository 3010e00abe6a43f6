"""python -m tests.simulation [--seeds N] [--first SEED] [--side laptop|remote|moto] [--trace]"""

import argparse
import os
import sys
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import tests.conftest  # noqa: F401 - sets the dummy AWS credentials
from tests.simulation.simulate import SEEDS_FOR_A_SHOP, simulate


def run_seed(options, seed):
    on_trace = (lambda trace: print(*trace, sep="\n", flush=True)) if options.trace else None
    try:
        return simulate(seed, options.side, on_trace=on_trace).faults
    except Exception as error:  # noqa: BLE001 - the per-seed boundary
        detail = error if isinstance(error, AssertionError) else traceback.format_exc()
        print(f"seed {seed} failed: {detail}", flush=True)
        return None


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
