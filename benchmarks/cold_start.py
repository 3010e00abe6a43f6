"""Times cold starts of the built fetch and extract functions: python -m benchmarks.cold_start

From the start of the process to its answer to a first real message of one page, less what the next such
message takes, beside a process that only imports boto3 and pyarrow's Parquet writer. Needs `make build`.
"""

import argparse
import os
import resource
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import psutil

from benchmarks.aws_shop import config_files, shop, use_dummy_credentials
from tests.support.code import from_build
from tests.support.stack import deployed_stack

FLOOR = "import boto3, pyarrow.parquet"


def floor() -> tuple[float, float]:
    python, _, path = from_build("ExtractFunction")
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    subprocess.run([*python, "-c", FLOOR], env={"PYTHONPATH": os.pathsep.join(map(str, path))}, check=True)
    wall, after = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cpu_seconds(function: Any) -> float:
    process = psutil.Process(function.pid)
    return float(sum(sum(each.cpu_times()[:2]) for each in [process, *process.children(recursive=True)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds = parser.parse_args().rounds
    use_dummy_credentials()
    found: dict[str, list[tuple[float, float]]] = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as folder,
        shop("127.0.0.1") as site,
        deployed_stack(Path(folder), code=from_build) as stack,
    ):
        stack.upload(config_files(rate=0))
        stack.deployment.publish_config()
        functions = {name: stack.functions[name] for name in ("fetch", "extract")}
        for number in range(rounds):
            found[FLOOR].append(floor())
            used = defaultdict(list)
            for function in functions.values():
                function.close()
            for temperature in ("cold", "warm"):
                stack.send(site.url(f"/{temperature}/{number}"))
                stack.settle()
                for name, function in functions.items():
                    used[name].append(cpu_seconds(function))
            for name, function in functions.items():
                (cold, warm), (first, both) = function.seconds[-2:], used[name]
                found[name].append((cold - warm, first - (both - first)))
    medians = {
        name: [statistics.median(each) for each in zip(*runs, strict=True)] for name, runs in found.items()
    }
    for name, (wall, cpu) in medians.items():
        ratios = f"{wall / medians[FLOOR][0]:.2f}x, {cpu / medians[FLOOR][1]:.2f}x"
        print(f"{name:32}{wall:6.2f} s, {cpu:.2f} s of CPU  ({ratios})")


if __name__ == "__main__":
    main()
