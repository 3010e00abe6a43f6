import argparse
import sys

from pagelake.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--delete", action="store_true", help="also remove the files that only the stack has")


def run(args: argparse.Namespace) -> int:
    if not args.stack:
        raise UsageError("push needs --stack NAME; a laptop reads its folder at every run")
    from pagelake.aws.stack import Stack
    from pagelake.catalog.check import check_config
    from pagelake.catalog.publish import check_evolution
    from pagelake.config.files import read_folder

    files = read_folder(args.config)
    if not files:
        raise UsageError(f"{args.config} has no pagelake.yaml, maps/ or schemas/; --config names the folder")
    stack = Stack(args.stack)
    uploaded = stack.read_config()
    others = {name: data for name, data in uploaded.items() if name not in files}
    config = check_config(files if args.delete else others | files)
    check_evolution(config, stack.ports)
    stack.write_config(files, removed=others if args.delete else ())
    for name, data in files.items():
        if uploaded.get(name) != data:
            print("changed" if name in uploaded else "added  ", name)
    for name in others:
        print(
            f"removed {name}" if args.delete else f"kept    {name} (only on the stack; --delete removes it)"
        )
    print(f"The configuration is in force on {args.stack}.", file=sys.stderr)
    return 0
