"""The `data_map` extractor: a map, and any maps of other layouts, applied to the page."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, model_validator

from pagelake.config.formats import Section
from pagelake.config.problems import Collector
from pagelake.config.wording import unknown
from pagelake.extraction.extractor import Memory, Passage, Result, Scope
from pagelake.extraction.maps import crawl4ai
from pagelake.extraction.maps.compiled import CompiledMap
from pagelake.extraction.maps.compiler import compile_map
from pagelake.extraction.maps.model import Map
from pagelake.extraction.maps.rows import row_names
from pagelake.extraction.page import Page
from pagelake.extraction.records import checked_result

if TYPE_CHECKING:
    from pagelake.schema.schema import Schema

AnyMap = Annotated[
    Map, BeforeValidator(lambda data: crawl4ai.translate(data) if crawl4ai.is_crawl4ai(data) else data)
]


class Params(Section):
    map: AnyMap
    """Our own map, or a crawl4ai schema."""
    variants: tuple[AnyMap, ...] = ()
    """Maps of other layouts. Each page gets the one that fits it best."""
    schema_id: str | None = None
    """The schema that checks the records, and the name of their table."""

    @model_validator(mode="before")
    @classmethod
    def _rows_beside_the_map(cls, data: Any) -> Any:
        if isinstance(data, dict) and "rows" in data and isinstance(data.get("map"), dict):
            data = {**data, "map": {"rows": data["rows"], **data["map"]}}
            del data["rows"]
        return data


class DataMap:
    def __init__(
        self, maps: Sequence[CompiledMap], schema: Schema | None, locale: str | None, kind: str
    ) -> None:
        self._maps = maps
        self._schema = schema
        self._locale = locale
        self._kind = kind
        self.schemas = [schema] if schema else []

    @property
    def required_selectors(self) -> list[str]:
        """What a rendered page must come to hold. With several layouts, no one selector is sure to."""
        if len(self._maps) > 1:
            return []
        return self._maps[0].selectors(self._schema.required if self._schema else ())

    def warnings(self) -> list[str]:
        """A field with no column is most often misspelt, and would put an error on every record."""
        if not (schema := self._schema):
            return []
        names = dict.fromkeys(name for each in self._maps for name in row_names(each.top, each.rows))
        columns = [column.name for column in schema.columns]
        return [f"schema {schema.name}: {unknown('field', name, columns)}" for name in schema.strays(names)]

    def extract(self, page: Page, passages: Sequence[Passage] | None, memory: Memory) -> Result:
        return self._best(page)[1]

    def explain(self, page: Page) -> list[dict[str, Any]]:
        """The reports of the map that the page gets."""
        number = self._best(page)[0] if len(self._maps) > 1 else 0
        reports = self._maps[number].explain(page)
        return [report | {"variant": number} for report in reports] if number else reports

    def _best(self, page: Page) -> tuple[int, Result]:
        """Valid rows count first, then a `when` that matched, then fields found, then order."""
        fits, results = [], []
        for each in self._maps:
            records, fields_found, reason, truly_empty, blank = each.read(page)
            if records:
                result = checked_result(records, self._schema, page, self._kind, self._locale)
            else:
                result = Result(lacks_fields=True, reason=reason, truly_empty=truly_empty)
                result.blank = None if self._schema else blank
            unconverted = len(
                {error.partition(":")[0] for reject in result.rejects for error in reject.errors}
            )
            fits.append(
                (bool(result.rows), bool(records and each.when), bool(records), fields_found - unconverted)
            )
            results.append(result)
        best = fits.index(max(fits))
        return best, results[best]


def build(params: Params, scope: Scope, kind: str = "data_map") -> DataMap:
    found, maps, schema = Collector(), [], None
    for place, each in [
        (("map",), params.map),
        *((("variants", n), each) for n, each in enumerate(params.variants)),
    ]:
        with found.within(*place):
            maps.append(compile_map(each, scope.locale, keeps_blanks=not params.schema_id))
    with found.within():
        schema = scope.schema(params.schema_id) if params.schema_id else None
    found.raise_any()
    return DataMap(maps, schema, scope.locale, kind)
