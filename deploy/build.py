"""Builds one layer or function for `sam build`: `python -m deploy.build LOGICAL_ID FOLDER`."""

import shutil
import subprocess
import sys
from pathlib import Path

from deploy.slim import slim

ROOT = Path(__file__).parents[1]
LOCK = ROOT / "requirements.lock"
# The runtime in template.yaml is this version too, so our own interpreter can compile for it.
PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()
UV = [sys.executable, "-m", "uv", "--quiet"]
# Amazon Linux 2023, which the runtime stands on, has glibc 2.34.
TARGET = [
    "--python-version",
    PYTHON_VERSION,
    "--python-platform",
    "x86_64-manylinux_2_34",
    "--only-binary",
    ":all:",
]


def build(logical_id: str, artifacts: Path) -> None:
    if logical_id.endswith("Function"):
        _copy(ROOT / "functions" / logical_id.removesuffix("Function").lower(), artifacts)
        _compile(artifacts, "/var/task")
        return
    layer, folder = logical_id.removesuffix("Layer").lower(), artifacts / "python"
    if layer == "core":
        _copy(ROOT / "layers/core/pagelake", folder / "pagelake")
    else:
        pins = _pins(layer) if layer == "base" else _pins(layer) - _pins("base")
        subprocess.run(
            [*UV, "pip", "install", *TARGET, "--no-deps", "--link-mode", "copy", "--target", folder, *pins],
            check=True,
        )
        slim(folder)
    _compile(folder, "/opt/python")


def _pins(layer: str) -> set[str]:
    """What a layer needs, at the versions that the tests ran with."""
    options = ["--no-header", "--no-annotate", "--constraints", str(LOCK)]
    wanted = ROOT / "layers" / layer / "requirements.txt"
    listing = subprocess.check_output([*UV, "pip", "compile", *TARGET, *options, wanted], text=True)
    pins, lock = set(listing.split()), LOCK.read_text().split()
    if unlocked := pins.difference(lock):
        raise SystemExit(
            f"the {layer} layer needs what requirements.lock lacks: {', '.join(sorted(unlocked))}"
        )
    return pins


def _copy(source: Path, target: Path) -> None:
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)


def _compile(folder: Path, mounted_at: str) -> None:
    """Lambda's folders are read-only, so without this every cold start compiles every module again."""
    # Zipping changes modification times, which would make the default kind of .pyc stale.
    options = ["-q", "-j0", "--invalidation-mode", "unchecked-hash", "-s", str(folder), "-p", mounted_at]
    subprocess.run([sys.executable, "-W", "ignore", "-m", "compileall", *options, folder], check=True)


if __name__ == "__main__":
    build(sys.argv[1], Path(sys.argv[2]))
