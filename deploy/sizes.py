"""Fails if a built function is too large with its layers: `python -m deploy.sizes BUILD_FOLDER`."""

import sys
from pathlib import Path

import yaml

LIMIT_MIB = 240  # Lambda refuses more than 250


def function_folders(build: Path) -> dict[str, list[Path]]:
    """Each function's own folder, then its layers'."""
    resources = yaml.safe_load((build / "template.yaml").read_text())["Resources"]
    return {
        name: [build / name, *(build / layer["Ref"] for layer in resource["Properties"]["Layers"])]
        for name, resource in resources.items()
        if resource["Type"] == "AWS::Serverless::Function"
    }


def check_sizes(build: Path) -> int:
    too_large = False
    for name, folders in function_folders(build).items():
        size = sum(path.stat().st_size for folder in folders for path in folder.rglob("*") if path.is_file())
        over = size > LIMIT_MIB * 2**20
        print(f"{name:18}{size / 2**20:6.1f} MiB{f', over the limit of {LIMIT_MIB}' if over else ''}")
        too_large |= over
    return int(too_large)


if __name__ == "__main__":
    sys.exit(check_sizes(Path(sys.argv[1])))
