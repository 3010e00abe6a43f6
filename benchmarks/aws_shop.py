"""The pages and configuration of the AWS benchmarks, which run the functions against moto."""

import json
import os
import random
import time
from typing import Any

from tests.support.site import Reply, Site

FIELDS = ("title", "sku", "price", "brand", "stock", "rating", "colour", "summary")
_MAP = {"fields": [{"name": name, "css": f".{name}"} for name in FIELDS]}
_STEP = {"kind": "extractor", "params": {"kind": "data_map", "params": {"schema_id": "product", "map": _MAP}}}
_WORDS = [random.Random(number).randbytes(3).hex() for number in range(400)]


def use_dummy_credentials() -> None:
    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
        os.environ.pop(name, None)
    os.environ.update(
        AWS_ACCESS_KEY_ID="testing",
        AWS_SECRET_ACCESS_KEY="testing",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
    )


def shop(host: str, latency: float = 0) -> Site:
    """Pages of 120 KB with an ETag, as most real ones have."""
    chance = random.Random(0)
    reviews = "".join(f"<li><p>{' '.join(chance.choices(_WORDS, k=40))}</p></li>" for _ in range(410))

    def answer(request: Any) -> Reply:
        time.sleep(latency)
        fields = "".join(f'<p class="{name}">{name} of {request.path}</p>' for name in FIELDS)
        return Reply(f"<title>Shop</title><main>{fields}<ul>{reviews}</ul></main>", headers={"ETag": '"1"'})

    return Site({"/robots.txt": Reply("", 404), "*": answer}, host=host)


def config_files(**fetch: object) -> dict[str, str]:
    return {
        "schemas/product.json": json.dumps({"properties": {name: {"type": "string"} for name in FIELDS}}),
        "pagelake.json": json.dumps({"fetch": fetch, "pipelines": [{"steps": [_STEP]}]}),
    }
