"""Playwright's Node.js, which the render layer holds compressed."""

import functools
import os
import shutil
import tempfile
from pathlib import Path

import playwright
from isal import igzip


@functools.cache
def unpack_node() -> None:
    packed = Path(playwright.__file__).parent / "driver" / "node.gz"
    if packed.exists():
        node = Path(tempfile.gettempdir(), "pagelake-node")
        # A process that timed out may have left one running, which cannot be written over.
        node.unlink(missing_ok=True)
        with igzip.IGzipFile(packed) as source, node.open("wb") as target:
            shutil.copyfileobj(source, target, 2**20)
        node.chmod(0o755)
        os.environ["PLAYWRIGHT_NODEJS_PATH"] = str(node)
