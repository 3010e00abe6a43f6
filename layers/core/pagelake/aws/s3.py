"""The object store on S3."""

import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from botocore.exceptions import BotoCoreError

from pagelake.aws.clients import AwsError, Service, in_batches, until_processed
from pagelake.errors import MissingObjectError, UsageError
from pagelake.ports import StoredObject

_DELETE_BATCH = 1000
_RECONNECTS = 3
_BUFFER_BYTES = 256 * 1024
_REFUSALS = (
    "AccessDenied",
    "AllAccessDisabled",
    "InvalidBucketName",
    "InvalidObjectState",
    "KeyTooLongError",
)


class S3Store:
    def __init__(self, s3: Service, bucket: str) -> None:
        self._s3, self._bucket = s3, bucket

    def put(self, key: str, data: bytes) -> None:
        self._s3.call("put_object", Bucket=self._bucket, Key=key, Body=data)

    def put_file(self, key: str, path: Path) -> None:
        from boto3.exceptions import Boto3Error
        from boto3.s3.transfer import S3Transfer

        try:
            with S3Transfer(self._s3.client) as transfer:
                transfer.upload_file(str(path), self._bucket, key)
        except (Boto3Error, BotoCoreError) as error:
            raise AwsError(error) from error

    def get(self, key: str, start: int = 0, length: int | None = None) -> bytes:
        # A range cannot be empty, and a missing key must still be noticed.
        end = None if length is None else start + max(length, 1)
        with _Download(self._s3, self._bucket, key, start, end) as download:
            return download.readall()[:length]

    def open(self, key: str, start: int = 0) -> BinaryIO:
        if key.startswith("s3://"):
            return io.BufferedReader(self._download_address(key, start), _BUFFER_BYTES)
        return io.BufferedReader(_Download(self._s3, self._bucket, key, start, None), _BUFFER_BYTES)

    def exists(self, key: str) -> bool:
        try:
            self._s3.call("head_object", Bucket=self._bucket, Key=key)
        except AwsError as error:
            if error.code == "404":
                return False
            raise
        return True

    def list(self, prefix: str, after: str = "") -> Iterator[StoredObject]:
        for entry in self.entries(prefix, after):
            yield StoredObject(entry["Key"], entry["Size"], entry["LastModified"].timestamp())

    def entries(self, prefix: str, after: str = "") -> Iterator[dict[str, Any]]:
        position = {"StartAfter": after} if after else {}
        while True:
            page = self._s3.call("list_objects_v2", Bucket=self._bucket, Prefix=prefix, **position)
            # The console's "Create folder" leaves an empty object whose key ends in a slash.
            yield from (entry for entry in page.get("Contents", ()) if not entry["Key"].endswith("/"))
            if not page["IsTruncated"]:
                return
            position = {"ContinuationToken": page["NextContinuationToken"]}

    def delete(self, keys: Sequence[str]) -> None:
        for batch in in_batches(keys, _DELETE_BATCH):
            until_processed(self._delete, batch, "S3")

    def _download_address(self, address: str, start: int) -> io.RawIOBase:
        """A user typed this address, so a refusal is for them to mend, and no retry would."""
        if not (parts := re.fullmatch(r"s3://([\w.-]{3,255})/(.{1,1024})", address, re.ASCII)):
            raise UsageError(f"{address} does not name a bucket and an object in it")
        try:
            return _Download(self._s3, parts[1], parts[2], start, None)
        except AwsError as error:
            if error.code in _REFUSALS:
                hint = "a stack reads lists/ in its lake bucket, and the bucket of its ListBucket parameter"
                raise UsageError(f"S3 answered {error.code} ({hint})") from error
            raise

    def _delete(self, keys: Sequence[str]) -> Sequence[str]:
        request = {"Objects": [{"Key": key} for key in keys], "Quiet": True}
        errors = self._s3.call("delete_objects", Bucket=self._bucket, Delete=request).get("Errors", ())
        for error in errors:
            if error["Code"] not in ("InternalError", "SlowDown", "ServiceUnavailable"):
                raise AwsError(f"S3 did not delete {error['Key']}: {error['Message']}")
        return [error["Key"] for error in errors]


class _Download(io.RawIOBase):
    """An object's bytes, resumed when the connection drops, as it does under a reader that pauses.

    botocore retries a request only until its headers have arrived.
    """

    def __init__(self, s3: Service, bucket: str, key: str, start: int, end: int | None) -> None:
        self._s3, self._address = s3, f"s3://{bucket}/{key}"
        self._request = {"Bucket": bucket, "Key": key}
        self._position, self._end = start, end
        self._body: Any = io.BytesIO()
        self._connect()

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return self._read(None)

    def close(self) -> None:
        self._body.close()
        super().close()

    def _read(self, size: int | None) -> bytes:
        reconnects = 0
        while True:
            try:
                data: bytes = self._body.read(size)
            except BotoCoreError as error:
                if (reconnects := reconnects + 1) > _RECONNECTS:
                    raise AwsError(error) from error
                self._connect()
            else:
                self._position += len(data)
                return data

    def _connect(self) -> None:
        self._body.close()
        if self._position or self._end:
            self._request["Range"] = f"bytes={self._position}-{self._end - 1 if self._end else ''}"
        try:
            response = self._s3.call("get_object", **self._request)
        except AwsError as error:
            if error.code in ("NoSuchKey", "NoSuchBucket"):
                raise MissingObjectError(f"{self._address} does not exist") from error
            if error.code != "InvalidRange":
                raise
            self._body = io.BytesIO()
        else:
            self._body = response["Body"]
            # Resuming in a replaced object would splice two files together.
            self._request["IfMatch"] = response["ETag"]
