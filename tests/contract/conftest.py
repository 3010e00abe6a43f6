from typing import NamedTuple

import pytest

from pagelake.local.laptop import local_ports
from tests.support import aws


class Side(NamedTuple):
    ports: object
    take: object


@pytest.fixture(params=["laptop", "aws"])
def side(request, tmp_path):
    if request.param == "laptop":
        ports = local_ports(tmp_path)
        yield Side(ports, ports.queues.take)
    else:
        with aws.aws_ports() as ports:
            yield Side(ports, lambda queue: aws.take(ports, queue))
