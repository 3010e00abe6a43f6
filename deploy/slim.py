"""Takes out of a layer what no function uses: as installed, the libraries are far over Lambda's limit."""

import gzip
import json
import shutil
import subprocess
from pathlib import Path

from isal import igzip

_SERVICES = {"athena", "dynamodb", "glue", "s3", "secretsmanager", "sqs", "sts"}
_UNUSED = [
    "bin",
    "*/tests",
    "numpy/*/tests",
    "**/*.pyi",
    "botocore/data/*/*/examples-1.json",
    # Flight and the cloud file systems are optional to pyarrow. Substrait is not: its library is linked in.
    "pyarrow/*flight*",
    "pyarrow/libarrow_azure*",
    "pyarrow/libarrow_s3*",
    "pyarrow/libarrow_gcs*",
    "pyarrow/_azurefs*",
    "pyarrow/_gcsfs*",
    "pyarrow/_s3fs*",
    "pyarrow/include",
    "pyarrow/src",
    # A wheel holds copies where the build had links; only the name with one version is ever loaded.
    "pyarrow/libarrow_python*.so",
    "pyarrow/libarrow_python*.so.*.*",
    *(f"cel_expr_python/ext/ext_{name}*" for name in ("bindings", "encoders", "lists", "math", "proto")),
    "babel/messages",
    "onnxruntime/capi/libonnxruntime.so*",
    "onnxruntime/quantization",
    "onnxruntime/tools",
    "onnxruntime/transformers",
    "playwright/sync_api",
    "playwright/driver/package/lib/vite",
    "playwright/driver/package/types",
]
# Not everything: stripping breaks some libraries that auditwheel has rewritten, such as numpy's.
_STRIPPED = [
    "pyarrow/*.so*",
    "cel_expr_python/**/*.so",
    "ada_url/*.so",
    "_brotli*.so",
    "playwright/driver/node",
]


def slim(folder: Path) -> None:
    unused = [path for pattern in _UNUSED for path in folder.glob(pattern)]
    unused += [
        path for path in folder.glob("botocore/data/*") if path.is_dir() and path.name not in _SERVICES
    ]
    for path in unused:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    for endpoints in folder.glob("botocore/data/endpoints.json"):
        _keep_own_endpoints(endpoints)
    for model in folder.glob("botocore/data/*/*/service-2.json.gz"):
        _drop_documentation(model)
    if libraries := [path for pattern in _STRIPPED for path in folder.glob(pattern)]:
        subprocess.run([_strip(), *libraries], check=True)
    # Even stripped it is half of a function's allowance. pagelake.aws.node unpacks it at cold start.
    for node in folder.glob("playwright/driver/node"):
        node.with_suffix(".gz").write_bytes(igzip.compress(node.read_bytes(), mtime=0))
        node.unlink()


def _keep_own_endpoints(path: Path) -> None:
    """Every cold start parses this file, and the service models."""
    endpoints = json.loads(path.read_bytes())
    for partition in endpoints["partitions"]:
        partition["services"] = {
            name: each for name, each in partition["services"].items() if name in _SERVICES
        }
    path.write_text(json.dumps(endpoints))


def _drop_documentation(path: Path) -> None:
    def without(node: dict[str, object]) -> dict[str, object]:
        return node | {"documentation": ""} if isinstance(node.get("documentation"), str) else node

    model = json.loads(gzip.decompress(path.read_bytes()), object_hook=without)
    path.write_bytes(igzip.compress(json.dumps(model).encode(), mtime=0))


def _strip() -> str:
    for name in ("x86_64-linux-gnu-strip", "llvm-strip", "strip"):
        if shutil.which(name):
            return name
    raise SystemExit("the layers fit Lambda only once stripped: install binutils, or LLVM on a Mac")
