"""A lake with no fetching: pages are stored directly, and the clock and the extract queue are the test's."""

import json
import time
from functools import partial

from pagelake.catalog.publish import publish
from pagelake.extract.stage import ExtractStage
from pagelake.extract.tasks import Selection
from pagelake.local import duck
from pagelake.local.folder import FolderStore
from pagelake.local.queues import MemoryQueues
from pagelake.local.sqlite import SqliteState
from pagelake.maintain.upkeep import upkeep
from pagelake.operations.reprocess import start_reprocess
from pagelake.ports import Ports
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
    return {"rows": "items", "fields": [{"name": "items", "root": css, "item": item}]}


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


def folder_ports(folder, queues, now=time.time):
    (folder / "scratch").mkdir(parents=True, exist_ok=True)
    objects = FolderStore(folder, folder / "scratch", lambda key: None)
    return Ports(objects, SqliteState(folder / "state.db"), queues, str, "test", now=now)


class StoredLake:
    def __init__(self, folder, files=None):
        self.folder = folder
        self.skew = 0
        self.queues = MemoryQueues()
        self.make_ports = partial(folder_ports, folder)
        self.ports = folder_ports(folder, self.queues, lambda: time.time() + self.skew)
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
