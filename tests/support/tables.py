"""A lake with no fetching: pages are stored directly, and the clock and the extract queue are the test's."""

import json
import os
import re
import resource
import signal
import time
from dataclasses import replace

from pagelake.catalog.publish import publish
from pagelake.extract.stage import ExtractStage
from pagelake.extract.tasks import Selection
from pagelake.extraction.engine import Engine
from pagelake.local import duck
from pagelake.local.laptop import local_ports
from pagelake.local.queues import MemoryQueues
from pagelake.maintain.upkeep import upkeep
from pagelake.operations.reprocess import start_reprocess
from pagelake.raw.bundle import Bundle, new_bundle_key
from pagelake.raw.capture import Capture

DAY = 86400
START = 1767225600  # 2026-01-01

PRODUCT = {
    "type": "object",
    "x-key": ["sku"],
    "required": ["sku", "price"],
    "properties": {"sku": {"type": "string"}, "price": {"type": "integer"}},
}


def listing_map(css, fields=("sku", "price")):
    item = {"fields": [{"name": name, "css": f".{name}"} for name in fields]}
    return {"when": "ul", "rows": "items", "fields": [{"name": "items", "root": css, "item": item}]}


def shop_files(css="li", schema=PRODUCT, fields=("sku", "price")):
    """Every host's `li` elements are products."""
    params = {"schema_id": "product", "map": listing_map(css, fields)}
    steps = [{"kind": "extractor", "params": {"kind": "data_map", "params": params}}]
    return {"pagelake.json": {"pipelines": [{"steps": steps}]}, "schemas/product.json": schema}


def items(prices, css_class="item"):
    pairs = prices.items() if isinstance(prices, dict) else prices
    return "".join(f"<li class={css_class}><b class=sku>{s}</b><b class=price>{p}</b></li>" for s, p in pairs)


def page(url, job, day, body="", status=200, **more):
    """`body` is HTML or prices by SKU, and `day` counts from START."""
    html = body if isinstance(body, str) else items(body)
    capture = Capture(
        url if "://" in url else f"https://shop.example/{url}",
        job,
        round(START + day * DAY, 3),
        http_status=status,
        headers={"content-type": "text/html"},
        body=f"<ul>{html}</ul>".encode(),
        **more,
    )
    if status != 200:
        capture.outcome, capture.reason, capture.gone = "failed", f"HTTP {status}", status in (404, 410)
    return capture


def faulty_ports(folder, queues):
    """For an extract worker: in its process, pages misbehave as their names say."""
    extract = Engine.extract

    def misbehave(engine, page, *rest):
        name = page.url.rpartition("/")[2]
        if name == "crashes":
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            os.kill(os.getpid(), signal.SIGSEGV)
        if name == "hangs":
            re.match("(a+)+$", "a" * 99 + "b")
        if name == "raises":
            raise RecursionError("deep")
        if name == "prints":
            os.write(1, b"noise")
        if name == "unlucky" and not (folder / "struck").exists():
            (folder / "struck").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return extract(engine, page, *rest)

    Engine.extract = misbehave
    return local_ports(folder, queues)


def foreign_warc(count):
    """Records as another tool would write them."""
    records = []
    for number in range(count):
        block = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<ul>{items({f's{number}': number})}</ul>"
        head = (
            f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: https://theirs.example/{number}\r\n"
            f"WARC-Date: 2020-01-01T00:00:00Z\r\nContent-Length: {len(block)}\r\n\r\n"
        )
        records.append(f"{head}{block}\r\n\r\n".encode())
    return records


class Killed(BaseException):
    pass


class Mortal:
    """An object store whose process dies after some writes."""

    def __init__(self, objects, writes):
        self._objects, self._writes = objects, writes

    def __getattr__(self, name):
        if name in ("put", "put_file", "delete"):
            self._writes -= 1
            if self._writes < 0:
                raise Killed
        return getattr(self._objects, name)


class StoredLake:
    def __init__(self, folder, files=None):
        self.folder = folder
        self.skew = 0
        self.queues = MemoryQueues()
        # New bundles are announced to a queue of their own, so that the test chooses when they arrive.
        self.ports = replace(local_ports(folder), queues=self.queues, now=lambda: time.time() + self.skew)
        self.stage = ExtractStage(self.ports)
        self.publish(shop_files() if files is None else files)

    def publish(self, files, **options):
        return publish(
            self.ports, {name: json.dumps(data).encode() for name, data in files.items()}, **options
        )

    def store(self, *captures):
        """Returns the message that announces the bundle."""
        bundle, key = Bundle(), new_bundle_key(self.ports.now())
        for capture in captures:
            bundle.add(capture)
        self.ports.objects.put(key, bundle.data())
        return json.dumps({"bundle": key})

    def land(self, *captures):
        self.stage.handle(self.store(*captures))

    def drain(self):
        while bodies := self.queues.take("extract"):
            for body in bodies:
                self.stage.handle(body)

    def reprocess(self, **only):
        started = start_reprocess(self, Selection(**only))
        self.drain()
        return started

    def compact(self, **options):
        return upkeep(self.ports, **{"thorough": True, "unread": lambda: True, **options})

    def query(self, sql):
        return duck.query(self.ports, self.folder, sql)

    def rows(self, sql):
        return [tuple(row.values()) for row in self.query(sql).read_all().to_pylist()]

    def files(self, pattern="**/*.parquet"):
        return sorted((self.folder / "tables").glob(pattern))
