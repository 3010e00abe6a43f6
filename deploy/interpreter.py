"""Finds the runtime's version of Python. `python -m deploy.interpreter` installs one where none is."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

PYTHON_VERSION = "3.13"
_OWN = Path(__file__).parents[1] / ".tools" / f"python{PYTHON_VERSION}"


def find_python() -> Path | None:
    name = f"python{PYTHON_VERSION}"
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    candidates = [*_OWN.glob(f"*/bin/{name}"), *pyenv.glob(f"versions/*/bin/{name}"), shutil.which(name)]
    for candidate in filter(None, candidates):
        # A version manager's shim is on the path even when its version is not selected.
        if subprocess.run([candidate, "--version"], capture_output=True).returncode == 0:
            return Path(candidate)
    return None


def install_python() -> None:
    conda = [
        "micromamba",
        "create",
        "-qy",
        "-p",
        str(_OWN / "conda"),
        "--override-channels",
        "-c",
        "conda-forge",
    ]
    uv = [sys.executable, "-m", "uv", "python", "install", "--no-bin", "--install-dir", str(_OWN)]
    for command in ([*conda, f"python={PYTHON_VERSION}"], [*uv, PYTHON_VERSION]):
        if find_python() is None and shutil.which(command[0]):
            subprocess.run(command, check=False)


if __name__ == "__main__":
    install_python()
    if find_python() is None:
        print(f"Python {PYTHON_VERSION} is not to be had; functions will start slower", file=sys.stderr)
