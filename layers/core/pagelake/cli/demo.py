import argparse
import shlex
import sys
import tempfile
from pathlib import Path

from pagelake import cli, demo
from pagelake.errors import UsageError

QUERY = "SELECT sku, title, category, price FROM product ORDER BY price DESC LIMIT 8"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The demo's lake is a new temporary folder, unless --lake names one."


def run(args: argparse.Namespace) -> int:
    from pagelake.demo.shop import serve

    if args.stack:
        raise UsageError("the demo runs on this machine only")
    # The default lake may hold the user's own tables.
    lake = tempfile.mkdtemp(prefix="pagelake-demo-") if args.lake is cli.DEFAULT_LAKE else str(args.lake)
    config = Path(demo.__file__).parent / "config"
    with serve() as url:
        print(f"Crawling an example shop at {url} with the map and schema in {config}", file=sys.stderr)
        code = cli.main(["run", url, "--crawl", "--config", str(config), "--lake", lake])
    print(f"\n$ pagelake query --lake {shlex.quote(lake)} {shlex.quote(QUERY)}", file=sys.stderr)
    return code or cli.main(["query", QUERY, "--lake", lake])
