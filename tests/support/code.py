"""The two ways to run a function. Each gives its Python, its folder and the rest of its path."""

import functools
import re
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from deploy.build import LOCK, UV
from deploy.sizes import function_folders
from tests.support.template import ROOT, transformed

BUILD = ROOT / ".aws-sam/build"


def from_source(function):
    """The checkout, with only the libraries of the function's layers, so that a missing one shows."""
    references = transformed()["Resources"][function]["Properties"]["Layers"]
    layers = [each["Ref"].partition("Layer")[0].lower() for each in references]
    libraries = [_linked("awslambdaric"), *(_linked(*_wanted(layer)) for layer in layers if layer != "core")]
    folder = ROOT / "functions" / function.removesuffix("Function").lower()
    return [sys.executable, "-S"], folder, [ROOT / "layers/core", *(each.name for each in libraries)]


def from_build(function):
    """The output of `sam build`, with only the function's own layers."""
    python, client = sys.executable, ROOT / ".tools/awslambdaric"
    assert BUILD.exists(), "this needs `make build`"
    if not client.exists():
        install = [*UV, "pip", "install", "--python", python, "--constraints", LOCK, "--target", client]
        subprocess.run([*install, "awslambdaric"], check=True)
    own, *layers = function_folders(BUILD)[function]
    # No site-packages, and no .pyc files but the ones shipped.
    return [python, "-S", "-B"], own, [*(layer / "python" for layer in layers), client]


def _wanted(layer):
    return re.findall(r"^\w.*", (ROOT / "layers" / layer / "requirements.txt").read_text(), re.MULTILINE)


@functools.cache
def _linked(*requirements):
    """A folder of links to these installed libraries and to what they need."""
    folder, pending, seen = tempfile.TemporaryDirectory(), list(map(Requirement, requirements)), set()
    while pending:
        if (requirement := pending.pop()) in seen:
            continue
        seen.add(requirement)
        library = metadata.distribution(requirement.name)
        for name in {line.split(",")[0].split("/")[0] for line in library.read_text("RECORD").splitlines()}:
            if name != "__pycache__" and not (link := Path(folder.name, name)).exists():
                link.symlink_to(library.locate_file(name))
        for needed in map(Requirement, library.requires or ()):
            extras = requirement.extras or {""}
            if not needed.marker or any(needed.marker.evaluate({"extra": extra}) for extra in extras):
                pending.append(needed)
    return folder
