"""The `host_data_map` extractor: the map in the file of the page's host."""

from collections.abc import Sequence

from pydantic import Field

from pagelake.config.formats import Section
from pagelake.config.strict import validated
from pagelake.extraction.extractor import Extractor, Memory, Passage, Result, Scope
from pagelake.extraction.maps import data_map
from pagelake.extraction.outcome import ExtractionError
from pagelake.extraction.page import Page
from pagelake.urls import host_of


class Params(Section):
    validates: bool = Field(True, alias="validate")
    """With false, the host file's `schema_id` is ignored, and the records go unchecked to `records`."""


class _NoMap:
    """Default pipelines serve every host, so a missing map can only be known page by page."""

    schemas = ()

    def extract(self, page: Page, passages: Sequence[Passage] | None, memory: Memory) -> Result:
        raise ExtractionError(f"{host_of(page.url)} has no stored map; add one under maps/")


def build(params: Params, scope: Scope) -> Extractor:
    if not scope.host_file:
        return _NoMap()
    stored = validated(data_map.Params, dict(scope.host_file))
    if not params.validates:
        stored = stored.model_copy(update={"schema_id": None})
    elif "validates" in params.model_fields_set and not stored.schema_id:
        raise ValueError("validate: true needs a schema_id beside the host's map")
    return data_map.build(stored, scope, "host_data_map")
