import shutil
import subprocess
import sys

import pytest

from tests.support.docs import ROOT
from tests.support.lake import page
from tests.support.site import Site

UV = [sys.executable, "-m", "uv", "--quiet"]


def call(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works_outside_the_checkout(source, tmp_path):
    project, home = tmp_path / "project", tmp_path / "home"
    shutil.copytree(
        ROOT / "layers/core", project / "layers/core", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, project)
    if source == "wheel":
        call(*UV, "build", "--wheel", cwd=project)
        (requirement,) = (project / "dist").glob("*.whl")
    else:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        for words in (["init"], ["add", "."], ["commit", "-m", "All"]):
            call("git", *identity, *words, cwd=project)
        requirement = f"git+file://{project}"
    home.mkdir()
    call(*UV, "venv", "--python", sys.executable, cwd=home)
    call(
        *UV,
        "pip",
        "install",
        "--python",
        ".venv",
        "--constraint",
        ROOT / "requirements.lock",
        requirement,
        cwd=home,
    )
    shutil.rmtree(project)

    pagelake = home / ".venv/bin/pagelake"
    assert "Oak desk" in call(pagelake, "demo", "--lake", "demo", cwd=home)
    with Site({"/": page("Installed")}) as site:
        call(pagelake, "run", site.url(), "--allow-private", cwd=home)
    assert "# Installed" in call(pagelake, "query", "SELECT markdown FROM documents", cwd=home)
