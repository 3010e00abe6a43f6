"""The configuration that a command with no lake reads."""

import argparse
from collections.abc import Sequence

from pagelake.config.files import ROLES, Role, read_folder, role_of
from pagelake.deployment import open_deployment


def config_files(args: argparse.Namespace, roles: Sequence[Role] = ROLES) -> dict[str, bytes]:
    files = open_deployment(stack=args.stack).read_config() if args.stack else read_folder(args.config)
    return {name: data for name, data in files.items() if role_of(name) in roles}
