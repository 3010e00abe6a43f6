from typing import Any

from pagelake.ports import Deployment


def query_rows(deployment: Deployment, sql: str) -> list[dict[str, Any]]:
    """For queries whose result is small."""
    return [row for batch in deployment.query(sql) for row in batch.to_pylist()]
