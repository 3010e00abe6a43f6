"""Times a command together with every process that it starts."""

import os
import resource
import subprocess
import sys
import time
from typing import NamedTuple

from benchmarks.peers import QUIET_ENVIRONMENT

PAGELAKE = [sys.executable, "-m", "pagelake"]
# An installed program has its bytecode cached, whatever this shell says.
_ENVIRONMENT = {name: value for name, value in QUIET_ENVIRONMENT.items() if name != "PYTHONDONTWRITEBYTECODE"}


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    """Of the largest process."""


def timed(*command: object, **options: object) -> Timing:
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), env=_ENVIRONMENT, **options)
    usage: resource.struct_rusage
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{' '.join(map(str, command))[:200]} exited with {process.returncode}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Timing(seconds, usage.ru_utime + usage.ru_stime, megabytes)
