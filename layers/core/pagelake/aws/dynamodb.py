"""State in one DynamoDB table, with `due` as a sparse local index."""

import hashlib
import math
import secrets
from collections.abc import Iterable, Sequence
from typing import Any

import orjson

from pagelake.aws.clients import AwsError, Service, in_batches, in_parallel, until_processed
from pagelake.ports import Item, Key

Attributes = dict[str, Any]

_GET_BATCH = 100
_WRITE_BATCH = 25
# A sort key holds 1,024 bytes; the rest is room for the hash that stands for a longer one's tail.
_KEY_BYTES = 950


class DynamoState:
    def __init__(self, dynamodb: Service, table: str) -> None:
        self._dynamodb, self._table = dynamodb, table

    def get(self, partition: str, key: str) -> Item | None:
        found = self._dynamodb.call(
            "get_item", TableName=self._table, Key=_address(partition, key), ConsistentRead=True
        )
        return _item(found["Item"]) if "Item" in found else None

    def get_many(self, keys: Iterable[Key]) -> dict[Key, Item]:
        # One repeated key makes DynamoDB refuse the whole batch.
        addresses = [_address(*key) for key in dict.fromkeys(keys)]
        batches = in_parallel(self._read_batch, in_batches(addresses, _GET_BATCH))
        return {(item.partition, item.key): item for batch in batches for item in batch}

    def scan(self, partition: str, prefix: str = "", after: str = "", limit: int = 1000) -> list[Item]:
        # A query takes one condition on the sort key, and refuses a start key that lies outside it.
        if not prefix:
            return self._query(partition, "sk > :bound", after, limit)
        if after < prefix:
            return self._query(partition, "begins_with(sk, :bound)", prefix, limit)
        if not after.startswith(prefix):
            return []
        start = _address(partition, after)
        return self._query(partition, "begins_with(sk, :bound)", prefix, limit, ExclusiveStartKey=start)

    def scan_due(self, partition: str, after: str = "", limit: int = 1000) -> list[Item]:
        return self._query(partition, "due > :bound", after, limit, IndexName="due")

    def put_many(self, items: Sequence[Item]) -> None:
        latest = {(item.partition, item.key): item for item in items}.values()
        versions = [_new_version() for _ in latest]
        pairs = list(zip(latest, versions, strict=True))
        self._write([{"PutRequest": {"Item": _attributes(item, version)}} for item, version in pairs])
        for item, version in pairs:
            item.version = version

    def create_many(self, items: Sequence[Item]) -> list[Item]:
        # Batches take no conditions, and a transaction costs double and fails whole.
        first: dict[Key, Item] = {}
        for item in items:
            first.setdefault((item.partition, item.key), item)
        created = in_parallel(lambda item: self.replace(item, None), list(first.values()))
        return [item for item, was_created in zip(first.values(), created, strict=True) if was_created]

    def replace(self, item: Item, version: str | None) -> bool:
        written = _new_version()
        attributes = _attributes(item, written)
        if version:
            attributes["replaced"] = {"S": version}
        if refusal := self._refusal("put_item", version, Item=attributes):
            # When an answer is lost, botocore repeats the write, which then trips over its own result
            # or over the next writer's.
            stored = refusal.response.get("Item", {})
            if {"S": written} not in (stored.get("version"), stored.get("replaced")):
                return False
        item.version = written
        return True

    def delete_many(self, keys: Sequence[Key]) -> None:
        self._write([{"DeleteRequest": {"Key": _address(*key)}} for key in dict.fromkeys(keys)])

    def delete_if(self, partition: str, key: str, version: str) -> bool:
        refusal = self._refusal("delete_item", version, Key=_address(partition, key))
        if refusal is None:
            return True
        repeated = refusal.response["ResponseMetadata"].get("RetryAttempts", 0) > 0
        return repeated and "Item" not in refusal.response

    def _refusal(self, operation: str, version: str | None, **request: Any) -> AwsError | None:
        """Make a conditional write. If its condition fails, return the error, which holds the stored item."""
        if version is None:
            request["ConditionExpression"] = "attribute_not_exists(pk)"
        else:
            request["ConditionExpression"] = "#version = :version"
            request["ExpressionAttributeNames"] = {"#version": "version"}
            request["ExpressionAttributeValues"] = {":version": {"S": version}}
        try:
            self._dynamodb.call(
                operation, TableName=self._table, ReturnValuesOnConditionCheckFailure="ALL_OLD", **request
            )
        except AwsError as error:
            if error.code == "ConditionalCheckFailedException":
                return error
            raise
        return None

    def _query(self, partition: str, condition: str, bound: str, limit: int, **request: Any) -> list[Item]:
        values = {":partition": _fit(partition)} | ({":bound": _fit(bound)} if bound else {})
        items: list[Item] = []
        # A page ends at 1 MB, whatever the limit.
        while len(items) < limit:
            page = self._dynamodb.call(
                "query",
                TableName=self._table,
                KeyConditionExpression=f"pk = :partition AND {condition}" if bound else "pk = :partition",
                ExpressionAttributeValues=values,
                ConsistentRead=True,
                Limit=limit - len(items),
                **request,
            )
            items += map(_item, page["Items"])
            if "LastEvaluatedKey" not in page:
                break
            request["ExclusiveStartKey"] = page["LastEvaluatedKey"]
        return items

    def _read_batch(self, addresses: Sequence[Attributes]) -> list[Item]:
        items: list[Item] = []

        def read(keys: Sequence[Attributes]) -> Sequence[Attributes]:
            # An answer that was merely full is no sign of throttling, so only an empty one backs off.
            while keys:
                request = {self._table: {"Keys": keys, "ConsistentRead": True}}
                answer = self._dynamodb.call("batch_get_item", RequestItems=request)
                found = answer["Responses"].get(self._table, ())
                items.extend(map(_item, found))
                keys = answer.get("UnprocessedKeys", {}).get(self._table, {}).get("Keys", ())
                if not found:
                    break
            return keys

        until_processed(read, addresses, "DynamoDB")
        return items

    def _write(self, requests: Sequence[Attributes]) -> None:
        def write(batch: Sequence[Attributes]) -> Sequence[Attributes]:
            answer = self._dynamodb.call("batch_write_item", RequestItems={self._table: batch})
            return list(answer.get("UnprocessedItems", {}).get(self._table, ()))

        in_parallel(
            lambda batch: until_processed(write, batch, "DynamoDB"), in_batches(requests, _WRITE_BATCH)
        )


def _new_version() -> str:
    return secrets.token_urlsafe(12)


def _fit(text: str) -> dict[str, str]:
    """Text as a key attribute, which may be neither empty nor long."""
    data = text.encode()
    if 0 < len(data) <= _KEY_BYTES:
        return {"S": text}
    return {"S": f"{data[:_KEY_BYTES].decode(errors='ignore')}\t{hashlib.sha256(data).hexdigest()}"}


def _address(partition: str, key: str) -> Attributes:
    return {"pk": _fit(partition), "sk": _fit(key)}


def _attributes(item: Item, version: str) -> Attributes:
    names = {"pk": item.partition, "sk": item.key} | ({} if item.due is None else {"due": item.due})
    attributes = {name: _fit(text) for name, text in names.items()}
    attributes |= {
        f"whole_{name}": {"S": text} for name, text in names.items() if attributes[name]["S"] != text
    }
    # As JSON text, a value keeps its floats and its depth, which DynamoDB's own types would not.
    attributes |= {"value": {"S": orjson.dumps(item.value).decode()}, "version": {"S": version}}
    if item.expires is not None:
        attributes["expires"] = {"N": str(math.ceil(item.expires))}
    return attributes


def _item(attributes: Attributes) -> Item:
    def name(attribute: str) -> str:
        text: str = (attributes.get(f"whole_{attribute}") or attributes[attribute])["S"]
        return text

    return Item(
        name("pk"),
        name("sk"),
        orjson.loads(attributes["value"]["S"]),
        due=name("due") if "due" in attributes else None,
        expires=float(attributes["expires"]["N"]) if "expires" in attributes else None,
        version=attributes["version"]["S"],
    )
