"""Playwright's Node.js, which the render layer holds compressed."""

import functools
import os
import tempfile
from pathlib import Path

import playwright
from isal import isal_zlib

_GZIP = 31


@functools.cache
def unpack_node() -> None:
    packed = Path(playwright.__file__).parent / "driver" / "node.gz"
    if packed.exists():
        node = Path(tempfile.gettempdir(), "pagelake-node")
        # A process that timed out may have left one running, which cannot be written over.
        node.unlink(missing_ok=True)
        node.write_bytes(isal_zlib.decompress(packed.read_bytes(), _GZIP))
        node.chmod(0o755)
        os.environ["PLAYWRIGHT_NODEJS_PATH"] = str(node)
