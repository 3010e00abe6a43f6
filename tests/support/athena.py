"""Athena for moto, whose own accepts any text: Trino SQL, run by DuckDB over Glue's tables and S3's files."""

import functools
import re
import threading
import uuid
from datetime import datetime

import duckdb
import sqlglot
from moto.glue.models import glue_backends
from moto.s3.models import s3_backends
from sqlglot import exp

from tests.support.moto_server import json_response
from tests.support.template import ACCOUNT, REGION

_CREATE_VIEW = re.compile(r'CREATE OR REPLACE VIEW "(\w+)" AS\s+(.*)', re.DOTALL)
_TYPE_NAMES = {
    "hugeint": "bigint",
    "timestamp_ms": "timestamp",
    "struct": "row",
    "list": "array",
    "blob": "varbinary",
}


class Athena:
    """An interceptor for the moto server, for one workgroup."""

    def __init__(self, workgroup, folder):
        self.statements = []
        self._workgroup, self._folder = workgroup, folder
        self._executions = {}
        self._lock = threading.Lock()

    def __call__(self, call, _forward):
        if call.service != "athena":
            return None
        if call.parameters.get("WorkGroup") == self._workgroup:
            return self._start(
                call.parameters["QueryString"], call.parameters["QueryExecutionContext"]["Database"]
            )
        if execution := self._executions.get(call.parameters["QueryExecutionId"]):
            if call.operation == "GetQueryResults":
                return _page(execution, call.parameters)
            return json_response({"QueryExecution": execution["description"]})
        return None

    def _start(self, sql, database):
        self.statements.append(sql)
        execution_id, view = str(uuid.uuid4()), _CREATE_VIEW.fullmatch(sql)
        execution, status = {"columns": [], "rows": []}, {"State": "SUCCEEDED"}
        try:
            with self._lock:
                if view:
                    _store_view(database, view[1], view[2])
                else:
                    execution = self._run(database, sql)
        except sqlglot.errors.SqlglotError as error:
            return json_response(
                {"Message": str(error)}, 400, **{"X-Amzn-ErrorType": "InvalidRequestException"}
            )
        except duckdb.Error as error:
            status = {"State": "FAILED", "StateChangeReason": str(error), "AthenaError": {"ErrorCategory": 2}}
        description = {
            "QueryExecutionId": execution_id,
            "StatementType": "DDL" if view else "DML",
            "Status": status,
        }
        self._executions[execution_id] = {**execution, "description": description}
        return json_response({"QueryExecutionId": execution_id})

    def _run(self, database, sql):
        with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as connection:
            translated = self._prepare(connection, glue_tables(database), sql, set())
            result = connection.sql(translated)
            columns = [_column(name, type) for name, type in zip(result.columns, result.types, strict=True)]
            rows = zip(*(column.to_pylist() for column in result.to_arrow_table().columns), strict=True)
            is_type = [name.startswith("typeof(") for name in result.columns]
            cells = [
                [_trino_type(v) if t else _text(v) for v, t in zip(row, is_type, strict=True)] for row in rows
            ]
            return {"columns": columns, "rows": [[column["Name"] for column in columns], *cells]}

    def _prepare(self, connection, tables, sql, defined):
        """Define what the SQL reads, and return it in DuckDB's dialect."""
        translated, names = _translate(sql)
        for name in names & tables.keys():
            if name not in defined:
                defined.add(name)
                view = tables[name].get("ViewOriginalText")
                source = (
                    self._prepare(connection, tables, view, defined) if view else self._scan(tables[name])
                )
                connection.execute(f'CREATE VIEW "{name}" AS {source}')
        return translated

    def _scan(self, table):
        """Like Athena: every file under the location, columns by name, types as Glue has them."""
        storage = table["StorageDescriptor"]
        types = {column["Name"]: _duckdb_type(column["Type"]) for column in storage["Columns"]}
        empty = "SELECT " + ", ".join(f'CAST(NULL AS {type}) AS "{name}"' for name, type in types.items())
        files = []
        for stored in table_files(table):
            files.append(path := self._folder / f"{stored.etag.strip(chr(34))}.parquet")
            if not path.exists():
                path.write_bytes(stored.value)
        if not files:
            return f"{empty} WHERE FALSE"
        typed = ", ".join(f'CAST("{name}" AS {type}) AS "{name}"' for name, type in types.items())
        reader = (
            "read_json"
            if storage["SerdeInfo"]["SerializationLibrary"].endswith("JsonSerDe")
            else "read_parquet"
        )
        scan = f"SELECT * FROM {reader}({list(map(str, files))}, union_by_name = TRUE)"
        return f"SELECT {typed} FROM ({empty} WHERE FALSE UNION ALL BY NAME {scan})"


def glue_tables(database):
    tables = glue_backends[ACCOUNT][REGION].get_database(database).tables
    return {name: table.as_dict() for name, table in list(tables.items())}


def table_files(table):
    bucket, _, prefix = table["StorageDescriptor"]["Location"].removeprefix("s3://").partition("/")
    keys = s3_backends[ACCOUNT]["aws"].get_bucket(bucket).keys
    visible = (key for key in list(keys) if key.startswith(prefix) and key[len(prefix)] not in "._")
    return [keys[key] for key in visible]


def _store_view(database, name, sql):
    glue = glue_backends[ACCOUNT][REGION]
    store = glue.update_table if name in glue.get_database(database).tables else glue.create_table
    store(database, name, {"Name": name, "TableType": "VIRTUAL_VIEW", "ViewOriginalText": sql})


@functools.cache
def _translate(sql):
    tree = sqlglot.parse_one(sql, "trino")
    names = {table.name.lower() for table in tree.find_all(exp.Table)}
    return tree.sql("duckdb", unsupported_level=sqlglot.ErrorLevel.RAISE), names


@functools.cache
def _duckdb_type(glue_type):
    # Hive's names may be keywords, and its timestamp has no zone.
    text = re.sub(r"(\w+):", r'"\1" ', glue_type)
    return exp.DataType.build(text, "duckdb").sql("duckdb")


def _trino_type(duckdb_type):
    return exp.DataType.build(duckdb_type.replace("TIMESTAMP_MS", "TIMESTAMP"), "duckdb").sql("trino").lower()


def _column(name, type):
    column = {
        "Name": name,
        "Label": name,
        "Type": _TYPE_NAMES.get(type.id, type.id),
        "Precision": 0,
        "Scale": 0,
    }
    if type.id == "decimal":
        column |= {key.title(): value for key, value in type.children}
    return column


def _text(value):
    """As Athena prints it: nothing inside a list or a row is quoted."""
    match value:
        case None:
            return None
        case bool():
            return str(value).lower()
        case bytes():
            return value.hex(" ")
        case datetime():
            return value.replace(tzinfo=None).isoformat(" ", "milliseconds") + (
                " UTC" if value.tzinfo else ""
            )
        case list():
            return f"[{', '.join(_text(item) or 'null' for item in value)}]"
        case dict():
            return "{" + ", ".join(f"{key}={_text(item) or 'null'}" for key, item in value.items()) + "}"
    return str(value)


def _page(execution, parameters):
    parameters = {name.lower(): value for name, value in parameters.items()}
    start = int(parameters.get("nexttoken", 0))
    end = start + int(parameters["maxresults"])
    rows = [
        {"Data": [{} if cell is None else {"VarCharValue": cell} for cell in row]}
        for row in execution["rows"][start:end]
    ]
    page = {"ResultSet": {"Rows": rows, "ResultSetMetadata": {"ColumnInfo": execution["columns"]}}}
    return json_response(page | ({"NextToken": str(end)} if end < len(execution["rows"]) else {}))
