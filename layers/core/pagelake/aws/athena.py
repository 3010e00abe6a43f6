"""Runs statements on Athena."""

import contextlib
import re
import time
from collections.abc import Iterator
from typing import Any

from pagelake.aws.clients import AwsError, Service
from pagelake.errors import PagelakeError, UsageError

Execution = dict[str, Any]

_USER_ERROR = 2  # AthenaError.ErrorCategory
_ATTEMPTS = 3
# Compaction deleted a replaced file between Athena's listing and its reading.
_FILE_GONE = re.compile("HIVE_CANNOT_OPEN_SPLIT|HIVE_FILE_NOT_FOUND|NoSuchKey")
_NO_WORKGROUP = re.compile(r"WorkGroup .*(not found|does not exist)")


class NoSqlError(PagelakeError):
    """The stack's Glue database or Athena workgroup is not there."""


class Athena:
    def __init__(self, athena: Service, database: str, workgroup: str) -> None:
        self._athena, self._database, self._workgroup = athena, database, workgroup

    def execute(self, sql: str) -> Execution:
        """Run a statement to its end. A wrong one raises UsageError."""
        for _ in range(_ATTEMPTS):
            execution = self._wait(self._start(sql))
            status = execution["Status"]
            if status["State"] == "SUCCEEDED":
                return execution
            error = status.get("AthenaError", {})
            reason = status.get("StateChangeReason") or error.get("ErrorMessage") or status["State"].lower()
            if not (error.get("Retryable") or _FILE_GONE.search(reason)):
                break
        raise (UsageError if error.get("ErrorCategory") == _USER_ERROR else PagelakeError)(
            f"Athena: {reason}"
        )

    def results(self, execution: Execution) -> Iterator[dict[str, Any]]:
        """The result in pages of up to 1,000 rows, without the row of titles that a SELECT starts with."""
        request = {"QueryExecutionId": execution["QueryExecutionId"], "MaxResults": 1000}
        titles = int(execution.get("StatementType") == "DML")
        while True:
            page = self._athena.call("get_query_results", **request)
            yield {**page["ResultSet"], "Rows": page["ResultSet"].get("Rows", [])[titles:]}
            if not page.get("NextToken"):
                return
            request["NextToken"], titles = page["NextToken"], 0

    def _start(self, sql: str) -> str:
        try:
            started = self._athena.call(
                "start_query_execution",
                QueryString=sql,
                WorkGroup=self._workgroup,
                QueryExecutionContext={"Database": self._database},
            )
        except AwsError as error:
            # A syntax error is refused at once; other mistakes fail the execution.
            if error.code == "InvalidRequestException":
                message = error.response["Error"]["Message"]
                if _NO_WORKGROUP.match(message):
                    raise NoSqlError(f"the Athena workgroup {self._workgroup} does not exist") from error
                raise UsageError(f"Athena: {message}") from error
            raise
        return str(started["QueryExecutionId"])

    def _wait(self, execution_id: str) -> Execution:
        pause = 0.05
        try:
            while True:
                execution: Execution = self._athena.call(
                    "get_query_execution", QueryExecutionId=execution_id
                )["QueryExecution"]
                if execution["Status"]["State"] not in ("QUEUED", "RUNNING"):
                    return execution
                time.sleep(pause := min(pause * 1.5, 2))
        except KeyboardInterrupt:
            # It would go on scanning, and be billed.
            with contextlib.suppress(AwsError):
                self._athena.call("stop_query_execution", QueryExecutionId=execution_id)
            raise
