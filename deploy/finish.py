"""What follows `sam deploy`: `python -m deploy.finish STACK` stages Chromium and makes the tables."""

import sys
from pathlib import Path

from pagelake.aws.stack import Stack
from pagelake.errors import PagelakeError
from pagelake.render import pack

try:
    stack = Stack(sys.argv[1])
    pack.stage(stack.ports.objects, Path(".tools/chromium"))
    stack.publish_config()
except PagelakeError as error:
    sys.exit(str(error))
