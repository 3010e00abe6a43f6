"""Chromium for Lambda: the @sparticuz/chromium build, staged in the object store and unpacked at cold start.

`python -m pagelake.render.pack FOLDER` downloads it and prints its path.
"""

import hashlib
import io
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import IO

from pagelake.errors import MissingObjectError, PagelakeError
from pagelake.ports import ObjectStore

VERSION = "158.0.1"
SHA256 = "7501f4d7659320a25c86568246c2ca87f5517860fb4af0e165d67c2e940fb84e"
KEY = f"browser/chromium-{VERSION}.tgz"

_ARCHIVES = ("al2023", "fonts", "swiftshader")
_FONTS = "<fontconfig><dir prefix='relative'>fonts</dir><cachedir>/tmp/fontconfig</cachedir></fontconfig>"

_installed: Path | None = None


def download(folder: Path) -> Path:
    """The pinned tarball, fetched with npm unless `folder` has it."""
    path = folder / f"sparticuz-chromium-{VERSION}.tgz"
    if path.exists() and _is_pinned(path.read_bytes()):
        return path
    if not (npm := shutil.which("npm")):
        raise PagelakeError("the Chromium pack comes as an npm package: install Node.js 26, which has npm")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        command = [npm, "pack", "--ignore-scripts", "--loglevel=error", f"@sparticuz/chromium@{VERSION}"]
        result = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
        if result.returncode:
            raise PagelakeError(f"npm could not fetch the Chromium pack:\n{result.stderr.strip()}")
        fetched = Path(scratch, path.name)
        if not _is_pinned(fetched.read_bytes()):
            raise PagelakeError(f"the Chromium pack that npm fetched does not have the SHA-256 {SHA256}")
        return fetched.replace(path)


def stage(objects: ObjectStore, folder: Path) -> None:
    """Put the pack where the render function looks for it."""
    if not objects.exists(KEY):
        objects.put_file(KEY, download(folder))


def install(objects: ObjectStore) -> None:
    """Unpack the staged pack, once, and make it this process's browser."""
    global _installed
    target = Path(tempfile.gettempdir(), f"pagelake-chromium-{VERSION}")
    if not target.exists():
        try:
            data = objects.get(KEY)
        except MissingObjectError:
            raise PagelakeError(f"the Chromium pack is not at {KEY}: `make deploy` stages it") from None
        if not _is_pinned(data):
            raise PagelakeError(f"{KEY} does not have the SHA-256 {SHA256}: delete it and deploy again")
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            _unpack(data, Path(scratch, "pack"))
            Path(scratch, "pack").rename(target)
    _installed = target


def installed() -> Path | None:
    return _installed


def environment(folder: Path) -> dict[str, str]:
    """What the unpacked browser needs to find the libraries and fonts that Lambda lacks."""
    libraries = filter(None, [str(folder / "lib"), os.environ.get("LD_LIBRARY_PATH")])
    return {
        "LD_LIBRARY_PATH": ":".join(libraries),
        "FONTCONFIG_PATH": str(folder),
        "HOME": tempfile.gettempdir(),
    }


def _is_pinned(data: bytes) -> bool:
    return hashlib.sha256(data).hexdigest() == SHA256


def _unpack(data: bytes, folder: Path) -> None:
    folder.mkdir()
    with tarfile.open(fileobj=io.BytesIO(data)) as pack:
        for name in _ARCHIVES:
            archive = io.BytesIO()
            _inflate(pack, f"{name}.tar", archive)
            archive.seek(0)
            with tarfile.open(fileobj=archive) as files:
                files.extractall(folder, filter="data")
        with (folder / "chromium").open("wb") as program:
            _inflate(pack, "chromium", program)
    (folder / "chromium").chmod(0o755)
    (folder / "fonts.conf").write_text(_FONTS)


def _inflate(pack: tarfile.TarFile, name: str, target: IO[bytes]) -> None:
    import brotli

    source = pack.extractfile(f"package/bin/{name}.br")
    assert source is not None
    decompressor = brotli.Decompressor()
    while chunk := source.read(2**20):
        target.write(decompressor.process(chunk))


if __name__ == "__main__":
    try:
        print(download(Path(sys.argv[1])))
    except PagelakeError as error:
        sys.exit(str(error))
