"""Installs each peer in an environment of its own."""

import fcntl
import os
import subprocess
import sys
from pathlib import Path

TOOLS = Path(__file__).parents[1] / ".tools"

QUIET_ENVIRONMENT = {
    **os.environ,
    "AWS_EC2_METADATA_DISABLED": "true",
    "DO_NOT_TRACK": "1",
    "ANONYMIZED_TELEMETRY": "false",
    "CRAWL4AI_TELEMETRY": "0",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "SAM_CLI_TELEMETRY": "0",
}


def peer_python(name: str, *requirements: str) -> Path:
    """The interpreter of `.tools/<name>`, with these `uv pip install` arguments applied."""
    folder = TOOLS / name
    python, stamp = folder / "bin" / "python", folder / "installed.txt"
    TOOLS.mkdir(exist_ok=True)
    with (TOOLS / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != "\n".join(requirements):
            uv = [sys.executable, "-m", "uv", "--quiet"]
            if not python.exists():
                subprocess.run([*uv, "venv", "--python", sys.executable, str(folder)], check=True)
            install = ["pip", "install", "--compile-bytecode", "--python", str(python), *requirements]
            subprocess.run([*uv, *install], check=True)
            stamp.write_text("\n".join(requirements))
    return python
