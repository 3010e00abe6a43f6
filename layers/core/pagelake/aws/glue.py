"""Keeps the Glue tables and Athena views in step with the schemas."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from pagelake.aws.athena import Athena, NoSqlError
from pagelake.aws.clients import AwsError, Clients, in_parallel
from pagelake.aws.resources import Resources
from pagelake.ports import Item, State, scan_all
from pagelake.schema.columns import glue_type
from pagelake.tables.layout import Table
from pagelake.tables.sql import identifier
from pagelake.tables.views import PhysicalTable, View, physical_tables, views

_MADE = "athena-tables"
_THREADS = 8  # Athena runs 20 statements of an account at one time, by default
_HIVE = "org.apache.hadoop.hive.ql.io"
_FORMATS = {
    "parquet": {
        "InputFormat": f"{_HIVE}.parquet.MapredParquetInputFormat",
        "OutputFormat": f"{_HIVE}.parquet.MapredParquetOutputFormat",
        "SerdeInfo": {"SerializationLibrary": f"{_HIVE}.parquet.serde.ParquetHiveSerDe"},
    },
    "json": {
        "InputFormat": "org.apache.hadoop.mapred.TextInputFormat",
        "OutputFormat": f"{_HIVE}.HiveIgnoreKeyTextOutputFormat",
        "SerdeInfo": {"SerializationLibrary": "org.openx.data.jsonserde.JsonSerDe"},
    },
}


class GlueCatalog:
    def __init__(self, resources: Resources, clients: Clients, state: State) -> None:
        self._glue, self._state = clients.glue, state
        self._database, self._bucket = resources.database, resources.lake_bucket
        self._athena = Athena(clients.athena, resources.database, resources.workgroup)

    def update(self, tables: Mapping[str, Table]) -> None:
        """Make what is missing or out of date. A view takes Athena a second or two, so the rest is left."""
        physical = physical_tables(tables)
        existing = self._existing()
        made = {item.key: item.value["digest"] for item in scan_all(self._state, _MADE)}
        inputs = {table.name: self._table_input(table) for table in physical}
        digests = {name: _digest(table_input) for name, table_input in inputs.items()}
        all_views = list(views(tables, "athena"))
        for view in all_views:
            # A view whose columns have changed type is stale, though its text is the same.
            digests[view.name] = _digest(
                [view.sql, [digests[t.name] for t in physical if t.table == view.table]]
            )
        stale = {name for name, digest in digests.items() if name not in existing or made.get(name) != digest}

        def put_table(name: str) -> None:
            operation = "update_table" if name in existing else "create_table"
            self._glue.call(operation, DatabaseName=self._database, TableInput=inputs[name])

        def put_view(view: View) -> None:
            self._athena.execute(f"CREATE OR REPLACE VIEW {identifier(view.name)} AS\n{view.sql}")

        # Forgotten first: if this fails halfway and the schema is then put back, nothing passes for current.
        self._state.delete_many([(_MADE, name) for name in stale & made.keys()])
        in_parallel(put_table, [name for name in inputs if name in stale], _THREADS)
        in_parallel(put_view, [view for view in all_views if view.name in stale], _THREADS)
        self._state.put_many([Item(_MADE, name, {"digest": digests[name]}) for name in stale])

    def _existing(self) -> set[str]:
        names: set[str] = set()
        request = {"DatabaseName": self._database}
        while True:
            try:
                page = self._glue.call("get_tables", **request)
            except AwsError as error:
                if error.code == "EntityNotFoundException":
                    raise NoSqlError(f"the Glue database {self._database} does not exist") from error
                raise
            names.update(table["Name"] for table in page["TableList"])
            if not page.get("NextToken"):
                return names
            request["NextToken"] = page["NextToken"]

    def _table_input(self, table: PhysicalTable) -> dict[str, Any]:
        return {
            "Name": table.name,
            "TableType": "EXTERNAL_TABLE",
            "Parameters": {"EXTERNAL": "TRUE", "classification": table.format},
            "PartitionKeys": [],
            "StorageDescriptor": {
                "Location": f"s3://{self._bucket}/{table.prefix}",
                "Columns": [
                    {"Name": each.name.lower(), "Type": glue_type(each.type)} for each in table.columns
                ],
                **_FORMATS[table.format],
            },
        }


def _digest(definition: object) -> str:
    return hashlib.sha256(json.dumps(definition).encode()).hexdigest()
