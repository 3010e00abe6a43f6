"""Counts the stack's AWS calls and billed time, and prices a million pages: python -m benchmarks.aws_calls

The functions are the built ones (`make build`), with default politeness and 100 ms of latency at the sites.
Time is wall time on this machine, waits included; moto answers one call at a time, which lengthens it.
"""

import argparse
import json
import math
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks.aws_shop import config_files, shop, use_dummy_credentials
from pagelake.operations.cost import PRICES
from tests.support.code import from_build
from tests.support.stack import deployed_stack


class Meter:
    """Turns calls into the units that they are billed in."""

    def __init__(self) -> None:
        self.units: Counter[tuple[str, str]] = Counter()
        self._stored: dict[tuple[str, str], tuple[int, str | None]] = {}

    def add(self, function: str, call: Any) -> None:
        if call.service == "dynamodb":
            self._dynamodb(call.operation, call.parameters, call.response)
        elif call.service == "sqs":
            self.units["SQS requests", f"{function} sends"] += math.ceil(len(call.body) / 65536)
        elif call.service == "s3" and call.operation != "DeleteObjects":
            unit = "S3 GET and HEAD" if call.operation in ("GetObject", "HeadObject") else "S3 PUT and LIST"
            folder = (call.parameters["Key"] or call.parameters["prefix"]).partition("/")[0]
            self.units[unit, f"{function} {call.operation} {folder}/"] += 1

    def _dynamodb(self, operation: str, request: dict[str, Any], response: Any) -> None:
        batch = next(iter(request.get("RequestItems", {}).values()), None)
        if operation == "Query":
            size = sum(map(_size, json.loads(response.get_data())["Items"]))
            self._read(request["ExpressionAttributeValues"][":partition"]["S"], size)
        elif operation in ("GetItem", "BatchGetItem"):
            for key in map(_key, batch["Keys"] if batch else [request["Key"]]):
                self._read(key[0], self._stored.get(key, (0, None))[0])
        else:
            for write in [next(iter(each.values())) for each in batch] if batch else [request]:
                self._write(
                    write.get("Item"), _key(write.get("Item") or write["Key"]), response.status_code == 200
                )

    def _read(self, partition: str, size: int) -> None:
        self.units["DynamoDB read units", partition.partition("#")[0]] += max(1, math.ceil(size / 4096))

    def _write(self, item: dict[str, Any] | None, key: tuple[str, str], succeeded: bool) -> None:
        old_size, old_due = self._stored.get(key, (0, None))
        size, due = (_size(item), item.get("due", {}).get("S")) if item else (0, None)
        copies = 1
        if succeeded:
            # The index is written once for an entry that comes, goes or stays, and twice for one that moves.
            copies += len({old_due, due} - {None})
            self._stored[key] = size, due
        units = copies * max(1, math.ceil(max(size, old_size) / 1024))
        self.units["DynamoDB write units", key[0].partition("#")[0]] += units


def _key(item: dict[str, Any]) -> tuple[str, str]:
    return item["pk"]["S"], item["sk"]["S"]


def _size(item: dict[str, Any]) -> int:
    return sum(len(name) + len(next(iter(value.values())).encode()) for name, value in item.items())


def measure(hosts: int, pages: int) -> Counter[tuple[str, str]]:
    with ExitStack() as resources:
        folder = Path(resources.enter_context(tempfile.TemporaryDirectory()))
        addresses = [f"127.0.{1 + number // 250}.{1 + number % 250}" for number in range(hosts)]
        sites = [resources.enter_context(shop(address, latency=0.1)) for address in addresses]
        stack = resources.enter_context(deployed_stack(folder, code=from_build))
        stack.upload(config_files())
        stack.deployment.publish_config()
        # Starts the functions: a million pages would share that cost.
        stack.send(resources.enter_context(shop("127.0.0.1")).url("/warm"))
        stack.settle()
        stack.calls.clear()
        stack.deliveries.clear()
        for function in stack.functions.values():
            function.seconds.clear()

        stack.gathers = True
        urls = [sites[number % hosts].url(f"/products/{number}") for number in range(pages)]
        stack.deployment.ports.objects.put("lists/urls.txt", "\n".join(urls).encode())
        stack.send(f"s3://{stack.output('LakeBucket')}/lists/urls.txt")
        stack.settle()
        stack.run_schedule("upkeep")
        assert stack.rows("SELECT count(sku) AS n FROM product") == [{"n": pages + 1}]
        return _units(stack)


def _units(stack: Any) -> Counter[tuple[str, str]]:
    meter = Meter()
    for call in stack.calls:
        meter.add(call.caller.partition(".")[2], call)
    for name, event in stack.deliveries:
        # Lambda receives and deletes, ten at a time.
        meter.units["SQS requests", f"{name} receives"] += 2 * math.ceil(len(event["Records"]) / 10)
    meter.units["SQS requests", "S3 events"] += meter.units["S3 PUT and LIST", "fetch PutObject raw/"]
    for name, function in stack.functions.items():
        gigabytes = stack.deployed.properties(f"{name.title()}Function")["MemorySize"] / 1024
        meter.units["Lambda GB-seconds", name] += gigabytes * sum(function.seconds)
        meter.units["Lambda requests", name] += len(function.seconds)
    return +meter.units


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=50)
    parser.add_argument("--pages", type=int, default=1000)
    args = parser.parse_args()
    use_dummy_credentials()
    units, total = measure(args.hosts, args.pages), 0.0
    print(f"{args.pages} pages on {args.hosts} hosts\n{'':48}{'per 1,000':>10}{'$ a million':>13}")
    for unit, price in PRICES.items():
        parts = {cause: count / args.pages for (each, cause), count in units.most_common() if each == unit}
        for label, per_page in [(unit, sum(parts.values())), *((f"  {k}", v) for k, v in parts.items())]:
            print(f"{label:48}{1000 * per_page:10.1f}{price * per_page:13.2f}")
        total += price * sum(parts.values())
    print(f"{'Total':58}{total:13.2f}")


if __name__ == "__main__":
    main()
