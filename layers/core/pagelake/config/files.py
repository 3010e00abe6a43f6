"""Which files of a folder or bucket are configuration."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pagelake.config.documents import MAX_FILE_BYTES, Document, load_document
from pagelake.errors import UsageError

Role = Literal["settings", "maps", "schemas"]
ROLES: tuple[Role, ...] = ("settings", "maps", "schemas")

# Notepad adds .txt unseen. Such a file is taken up, to be refused by name rather than passed over.
_EXTENSION = r"\.(?:ya?ml|json)(?:\.txt)?"
_CONFIG_FILE = re.compile(rf"(?:(?P<folder>maps|schemas)/(?![.#~])[^/]+|pagelake){_EXTENSION}", re.IGNORECASE)
_OVERLOOKED = re.compile(
    r".*(?<!\.expected)\.ya?ml|maps/[\w.-]+(?<!\.bak)(?<!\.orig)(?<!\.md)(?<!\.db)(?<!\.ini)"
)


def role_of(path: str) -> Role | None:
    """What the file at this relative path holds; None for saved pages, editors' leavings and the like."""
    match = _CONFIG_FILE.fullmatch(path)
    if not match:
        return None
    return "settings" if not match["folder"] else "maps" if match["folder"].lower() == "maps" else "schemas"


def is_config_file(path: str) -> bool:
    return role_of(path) is not None


def stem_of(path: str) -> str:
    return re.sub(f"{_EXTENSION}$", "", path.rpartition("/")[2], flags=re.IGNORECASE)


def read_folder(path: str | Path) -> dict[str, bytes]:
    """pagelake.yaml and the files directly in maps/ and schemas/, by relative path, and nothing else."""
    folder = Path(path)
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder; --config names the one that holds maps/ and schemas/")
    files = {}
    for entry in sorted(folder.iterdir()):
        holds_files = entry.name.lower() in ("maps", "schemas") and entry.is_dir()
        for file in sorted(entry.iterdir()) if holds_files else [entry]:
            name = f"{entry.name}/{file.name}" if holds_files else file.name
            if is_config_file(name) and not file.is_dir():
                files[name] = read_file(file)
    return files


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Each file appears whole, or not at all."""
    for name, data in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.new")
        draft.write_bytes(data)
        draft.replace(path)


def read_file(path: Path) -> bytes:
    """At most one byte past the size limit, which is enough for `load_document` to refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def load_file(path: str | Path) -> Document:
    return load_document(str(path), read_file(Path(path)))


def overlooked_files(folder: Path) -> list[str]:
    """Files that are not read, though by their place and name they may have been meant to be."""
    paths = [
        path
        for pattern in ("maps/[!.]*", "maps/[!.]*/*", "map/*", "schema/*")
        for path in folder.glob(pattern)
    ]
    names = (path.relative_to(folder).as_posix() for path in paths if path.is_file())
    return sorted(name for name in names if not role_of(name) and _OVERLOOKED.fullmatch(name))
