"""Starts pyarrow quickly, in processes that are wholly ours."""

import sys

from pagelake import tuning

_UNUSED = ("numpy", "pandas")


def import_lean_pyarrow() -> None:
    """Import pyarrow as if numpy and pandas were not installed. Each takes longer to load than it does.

    pyarrow then has no `to_numpy` or `to_pandas`, so in a user's own process this does nothing.
    """
    # With numpy there, as after `cosine`, pyarrow would take the hidden pandas for a real one.
    if not tuning.process_is_ours or any(name in sys.modules for name in ("pyarrow", *_UNUSED)):
        return
    sys.modules.update(dict.fromkeys(_UNUSED))  # type: ignore[arg-type]
    try:
        import pyarrow

        pyarrow.array([])  # It looks for pandas on first use.
    finally:
        for name in _UNUSED:
            del sys.modules[name]
