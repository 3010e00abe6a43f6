"""Writes a query's result to one file, a batch at a time."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from pagelake.errors import UsageError
from pagelake.tables.printing import WRITERS


def export_file(result: pa.RecordBatchReader, path: Path, format: str) -> int:
    """Returns the number of rows. The file appears whole, so a failure leaves the earlier one."""
    if path.is_dir():
        raise UsageError(f"{path} is a folder; name a file, such as {path / f'rows.{format}'}")
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        with path.open("wb") as stream:
            return write_rows(result, stream, format)
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".pagelake-{os.getpid()}.partial")
    try:
        with partial.open("wb") as stream:
            rows = write_rows(result, stream, format)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return rows


def write_rows(result: pa.RecordBatchReader, stream: BinaryIO, format: str) -> int:
    rows = 0

    def counted() -> Iterator[pa.RecordBatch]:
        nonlocal rows
        for batch in result:
            rows += batch.num_rows
            yield batch

    if format == "parquet":
        _write_parquet(result.schema, counted(), stream)
    else:
        text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
        try:
            WRITERS[format](pa.RecordBatchReader.from_batches(result.schema, counted()), text)
        finally:
            text.detach()
    return rows


def _write_parquet(schema: pa.Schema, batches: Iterator[pa.RecordBatch], stream: BinaryIO) -> None:
    import pyarrow.parquet as pq

    if repeated := {name for name in schema.names if schema.names.count(name) > 1}:
        raise UsageError(f"Parquet needs distinct column names; rename {', '.join(sorted(repeated))} with AS")
    try:
        writer = pq.ParquetWriter(stream, schema, compression="zstd")
    except pa.ArrowNotImplementedError as error:
        raise UsageError(f"Parquet cannot hold one of the columns; cast it to text ({error})") from None
    with writer:
        for batch in batches:
            writer.write_batch(batch)
