"""Reads the notifications that S3 puts on a queue."""

import json
from urllib.parse import unquote_plus


def object_keys(body: str) -> list[str] | None:
    """The keys that an S3 notification names, or None if the message is something else."""
    try:
        message = json.loads(body)
    except ValueError:
        return None
    if not isinstance(message, dict):
        return None
    if message.get("Event") == "s3:TestEvent":
        return []
    if "Records" not in message:
        return None
    keys = (unquote_plus(record["s3"]["object"]["key"]) for record in message["Records"])
    # The console's "Create folder" makes an empty object whose key ends in a slash.
    return [key for key in keys if not key.endswith("/")]


def extract_bodies(body: str) -> list[str]:
    """A message on the extract queue, from S3 or from a stage, as the extract stage takes it."""
    keys = object_keys(body)
    return [body] if keys is None else [json.dumps({"bundle": key}) for key in keys]
