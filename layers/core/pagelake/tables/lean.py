"""Starts pyarrow quickly, in processes that are wholly ours."""

import sys

_UNUSED = ("numpy", "pandas")


def import_lean_pyarrow() -> None:
    """Import pyarrow as if numpy and pandas were not installed. Each takes longer to load than it does.

    pyarrow then has no `to_numpy` or `to_pandas`, so this is not for a process that runs a user's code.
    """
    if "pyarrow" in sys.modules:
        return
    hidden = [name for name in _UNUSED if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import pyarrow

        pyarrow.array([])  # It looks for pandas on first use.
    finally:
        for name in hidden:
            del sys.modules[name]
