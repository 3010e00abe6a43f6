"""Settings for processes that are wholly ours. A program that imports pagelake keeps its own."""

import gc
import os
import sys
from contextlib import suppress

MMAP_BYTES, TRIM_BYTES = 16 * 2**20, 64 * 2**20
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3

process_is_ours = False


def tune_process() -> None:
    global process_is_ours
    process_is_ours = True
    # pydantic would search every installed package for plug-ins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Imports and extraction make many objects and few cycles, so collecting often only costs time.
    gc.set_threshold(50_000, 10, 10)
    if sys.platform == "linux":
        import ctypes

        # glibc gives each page's tree back to the kernel, and faulting it in again is a third of parsing.
        with suppress(AttributeError):
            mallopt = ctypes.CDLL(None).mallopt
            mallopt(_M_MMAP_THRESHOLD, MMAP_BYTES)
            mallopt(_M_TRIM_THRESHOLD, TRIM_BYTES)
