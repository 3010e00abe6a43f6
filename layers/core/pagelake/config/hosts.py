"""Finds the file that a host belongs to."""

import re
from dataclasses import dataclass, field

from pagelake import urls

# A file's name cannot hold a colon everywhere, so `localhost_8000` names a port too.
_PORT = re.compile(r"(?<=[^:])[:_]\d+$")
_HOST = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:.]+\]")


def canonical_host(name: str) -> str:
    """A host as URLs spell it, from a name in any case, with a port or in its own script."""
    bare = _PORT.sub("", re.sub(r"(?i)^https?://|/$", "", name.strip()))
    try:
        host = "" if re.search(r"[/?#@\\]", bare) else urls.host_of(urls.normalise(f"http://{bare}/"))
    except urls.BadUrlError:
        host = ""
    if not _HOST.fullmatch(host):
        raise ValueError(f'"{name}" is not a host name such as shop.example or *.shop.example')
    return host


@dataclass(slots=True)
class HostIndex:
    files: dict[str, str] = field(default_factory=dict)
    """By site, or by wildcard such as `*.shop.example`."""

    def claim(self, name: str, file: str) -> None:
        if name == "*":
            key = name
        elif name.startswith("*."):
            key = f"*.{canonical_host(name[2:])}"
        else:
            key = urls.site_of(canonical_host(name))
        if self.files.setdefault(key, file) != file:
            raise ValueError(f"{key} already belongs to {self.files[key]}; a host has one file")

    def find(self, host: str) -> str | None:
        """The file that names the host, else the one with the longest wildcard over it."""
        labels = host.split(".")
        wildcards = (".".join(["*", *labels[start:]]) for start in range(1, len(labels) + 1))
        return next((self.files[key] for key in (urls.site_of(host), *wildcards) if key in self.files), None)
