"""Finds the browser to run."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from pagelake.fetch.fetcher import FetchError
from pagelake.render import pack

SETTING = "PAGELAKE_BROWSER"

# Headless shells come first: they have no user interface to keep up, and so take less CPU.
_NAMES = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome-stable",
    "google-chrome",
    "chrome",
    "microsoft-edge",
)
_PLACES = (
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "~/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/opt/google/chrome/chrome",
    "/snap/bin/chromium",
    r"%PROGRAMFILES%\Google\Chrome\Application\chrome.exe",
    r"%LOCALAPPDATA%\Google\Chrome\Application\chrome.exe",
    r"%PROGRAMFILES(X86)%\Microsoft\Edge\Application\msedge.exe",
)


@dataclass(frozen=True)
class Program:
    path: str | None
    """None stands for the browser that `playwright install` downloads."""
    sandbox: bool
    flags: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)


def find_program() -> Program:
    # Chromium refuses to sandbox itself as root.
    sandbox = not (hasattr(os, "geteuid") and os.geteuid() == 0)
    if chosen := os.environ.get(SETTING):
        if not (path := _runnable(chosen)):
            raise FetchError(f"no browser: {SETTING} names {chosen}, which is no program", transient=False)
        return Program(path, sandbox)
    if folder := pack.installed():
        # Lambda has no user namespaces for a sandbox or a zygote; its own virtual machine is the boundary.
        return Program(str(folder / "chromium"), False, ("--no-zygote",), pack.environment(folder))
    return Program(next(filter(None, map(_runnable, (*_NAMES, *_PLACES))), None), sandbox)


def _runnable(name: str) -> str | None:
    name = os.path.expandvars(name)
    return shutil.which(Path(name).expanduser() if name.startswith("~") else name)
