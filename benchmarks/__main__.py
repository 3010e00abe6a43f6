"""Runs the benchmarks one after another: `make bench [CORPUS=DIR] [ONLY="run maps"]`."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.peers import QUIET_ENVIRONMENT


def plan(corpus: Path | None, scratch: str) -> dict[str, list[object]]:
    """Each benchmark's module and arguments. Those that need real pages are left out without a corpus."""
    own: dict[str, list[object]] = {
        "run": ["run"],
        "commands": ["commands"],
        "reprocess": ["reprocess"],
        "render": ["render"],
        "render-memory": ["render", "--memory"],
        "lake": ["lake", Path(scratch, "lake")],
        "operations": ["operations", Path(scratch, "operations")],
        "aws-calls": ["aws_calls"],
        "cold-start": ["cold_start"],
    }
    if corpus is None:
        return own
    return own | {
        "maps": ["maps", corpus],
        "config": ["config", corpus / "content/truth.jsonl"],
        "content": ["content", corpus / "content"],
        "embedded": ["embedded", corpus],
        "fields": ["fields", corpus],
        "distil": ["distil", corpus / "fields"],
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, help="real pages with labels; see docs/benchmarks.md")
    parser.add_argument("only", nargs="*")
    args, failed = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        known = plan(args.corpus, scratch)
        if unknown := set(args.only) - known.keys():
            parser.error(f"{', '.join(unknown)}: unknown, or needs --corpus; there are {', '.join(known)}")
        chosen = args.only or known
        if {"aws-calls", "cold-start"}.intersection(chosen):
            subprocess.run(["make", "build"], check=True, stdout=subprocess.DEVNULL)
        for name in chosen:
            print(f"\n## {name}", flush=True)
            module, *words = map(str, known[name])
            if subprocess.call([sys.executable, "-m", f"benchmarks.{module}", *words], env=QUIET_ENVIRONMENT):
                failed.append(name)
    if failed:
        print(f"failed: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    raise SystemExit(main())
