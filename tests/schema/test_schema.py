import enum
import io
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, Literal

import duckdb
import orjson
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field, HttpUrl

from pagelake.config.problems import Problem
from pagelake.extraction.page import Page
from pagelake.extraction.records import checked_result
from pagelake.schema.arrow import to_arrow
from pagelake.schema.columns import duckdb_type, glue_type
from pagelake.schema.hints import HintedText, Hints
from pagelake.schema.schema import Schema
from tests.support.values import converted

TEXT = {"type": "string"}
NUMBER = {"type": "number"}


def schema_of(required=(), extra=None, **properties):
    return Schema(
        "sample", {"type": "object", "required": list(required), "properties": properties, **(extra or {})}
    )


def through_parquet(schema, records):
    buffer = io.BytesIO()
    pq.write_table(
        pa.table(to_arrow(schema.columns, records), [column.name for column in schema.columns]), buffer
    )
    return pq.read_table(pa.BufferReader(buffer.getvalue()))


def test_a_bad_required_value_rejects_the_record_and_a_bad_optional_one_becomes_null():
    schema = schema_of(["price"], price=NUMBER, rating=NUMBER)
    assert schema.check({"price": "soon", "rating": "4"}) == (None, ['price: "soon" is not a number'], False)
    assert schema.check({"price": "$5", "rating": "good"}) == (
        {"price": 5, "rating": None},
        ['rating: "good" is not a number'],
        False,
    )


def test_null_is_absence():
    schema = schema_of(["title", "note"], title=TEXT, price=NUMBER, note={"type": ["string", None]})
    assert schema.check({"title": "A", "price": None}) == (
        {"title": "A", "price": None, "note": None},
        [],
        False,
    )
    assert schema.check({"title": None}) == (None, ["title: is required, but has no value"], True)


def test_constraints_apply_to_the_converted_value_and_reject_the_record():
    schema = schema_of(price={"anyOf": [{"type": "number", "minimum": 1}, {"type": "null"}]})
    assert schema.check({"price": "$1.50"}).record == {"price": 1.5}
    record, [error], _ = schema.check({"price": "$0.50"})
    assert record is None
    assert error == "price: 0.5 is less than the minimum of 1"


@pytest.mark.parametrize(
    ("others", "kept", "reported"), [(None, True, True), (False, False, True), (True, True, False)]
)
def test_a_field_with_no_column_is_reported_unless_the_schema_allows_it(others, kept, reported):
    schema = schema_of(extra={} if others is None else {"additionalProperties": others}, title=TEXT)
    checked = schema.check({"title": "A", "colour": "red", "size": None, "@type": "Product"})
    assert checked.record == ({"title": "A"} if kept else None)
    assert [error.partition(":")[0] for error in checked.errors] == (["colour"] if reported else [])


def test_a_failure_reaches_the_nearest_optional_field_and_names_its_place():
    offer = {"type": "object", "required": ["price"], "properties": {"price": NUMBER, "stock": NUMBER}}
    schema = schema_of(offers={"type": "array", "items": offer})
    checked = schema.check({"offers": [{"price": "1"}, {"price": "2", "stock": "lots"}]})
    assert checked.record == {"offers": [{"price": 1, "stock": None}, {"price": 2, "stock": None}]}
    assert checked.errors == ['offers[1].stock: "lots" is not a number']
    assert schema.check({"offers": [{"price": "1"}, {"price": "x"}]})[:2] == (
        {"offers": None},
        ['offers[1].price: "x" is not a number'],
    )


@pytest.mark.parametrize(
    ("value", "field", "result"),
    [
        ("Yes", {"type": "boolean"}, True),
        ("https://schema.org/False", {"type": "boolean"}, False),
        (0, {"type": "boolean"}, False),
        ("Out of stock", {"type": "boolean"}, None),
        (12345, TEXT, "12345"),
        (["one"], TEXT, "one"),
        (["one", "two"], TEXT, None),
        ({"name": "x"}, TEXT, None),
        ("one", {"type": "array", "items": TEXT}, ["one"]),
        ("in stock", {"enum": ["InStock", "OutOfStock"]}, "InStock"),
        ("http://schema.org/InStock", {"enum": ["InStock", "OutOfStock"]}, "InStock"),
        ("gone", {"enum": ["InStock", "OutOfStock"]}, None),
        ("2", {"enum": [1, 2]}, 2),
        (
            "HTTPS://Shop.Example:443/a b?utm_source=x&q=a|b#top",
            {"format": "uri"},
            "https://shop.example/a%20b?q=a|b",
        ),
        ("../c.png", {"format": "uri"}, "https://shop.example/c.png"),
        ("item-7", {"format": "uri"}, None),
        ("www.other.example/x", {"format": "uri"}, None),
        ("javascript:void(0)", {"format": "uri"}, None),
        ("not an address", {"format": "email"}, None),
    ],
)
def test_other_values_convert_or_are_rejected(value, field, result):
    assert converted(value, field) == result


def test_defaults_context_sources_and_computed_fields():
    schema = schema_of(
        total=NUMBER | {"x-computed": "price * double(count)"},
        price=NUMBER,
        count={"type": "integer", "default": 1},
        currency=TEXT | {"format": "currency", "x-from": "price"},
        shop=TEXT | {"x-context": "shop.name"},
        link=TEXT | {"x-computed": "page_url"},
    )
    checked = schema.check(
        {"price": "2,50 €"}, context={"shop": {"name": "Ann's"}}, base_url="https://a.example/"
    )
    assert checked.errors == []
    assert list(checked.record.values()) == [2.5, 2.5, 1, "EUR", "Ann's", "https://a.example/"]
    assert schema.check({"count": "2"}).errors == []


def test_a_default_never_hides_a_value_that_cannot_be_read():
    assert schema_of(stock={"type": "integer", "default": 0}).check({"stock": "plenty"}).record == {
        "stock": None
    }


def test_a_computation_that_fails_is_reported():
    schema = schema_of(count={"type": "integer"}, each={"type": "integer", "x-computed": "10 / count"})
    assert "each: could not be computed" in schema.check({"count": "0"}).errors[0]


@pytest.mark.parametrize(
    ("value", "field", "steps", "result"),
    [
        (" a  B ", TEXT, ["collapse", "uppercase"], "A B"),
        ("was $20 now $15", NUMBER, {"regex": r"now (\S+)"}, 15),
        ("$20", NUMBER, {"regex": r"now (\S+)"}, None),
        ("1; 2;", {"type": "array", "items": NUMBER}, {"split": ";"}, [1, 2]),
        (["a", "b"], TEXT, {"join": " > "}, "a > b"),
        ("FREE", NUMBER, {"map": {"free": 0}}, 0),
        (1999, NUMBER, {"cel": "double(value) / 100.0"}, 19.99),
        (HintedText("ab 1.299", Hints(locale="de")), NUMBER, {"replace": ["ab", ""]}, 1299),
    ],
)
def test_transforms_run_before_conversion(value, field, steps, result):
    assert converted(value, field | {"x-transform": steps}) == result


def nested(depth):
    return {"type": "array", "items": nested(depth - 1)} if depth else TEXT


DOUBLING = {
    f"d{n}": {"properties": {name: {"$ref": f"#/$defs/d{n + 1}"} for name in "ab"}} for n in range(15)
} | {"d15": TEXT}


@pytest.mark.parametrize(
    ("body", "message", "path"),
    [
        ({"properties": {"a": {"type": "float"}}}, "use number", ("properties", "a", "type")),
        ({"properties": {"a": "string"}}, "{type: string}", ("properties", "a")),
        ({"properties": {"a": TEXT}, "requried": ["a"]}, '"required"', ("requried",)),
        ({"properties": {"a": TEXT}, "required": ["b"]}, '"b" is required', ("required",)),
        ({"properties": {"a": {"required": True}}}, "list of names", ("properties", "a", "required")),
        ({"properties": {"a": TEXT}, "x-key": ["b"]}, 'x-key names "b"', ("x-key",)),
        ({"properties": {"a": TEXT}, "x-volatile": ["b"]}, 'x-volatile names "b"', ("x-volatile",)),
        ({"properties": {"a": {"x-volatile": True}}}, "as in [a]", ("properties", "a", "x-volatile")),
        (
            {"properties": {"a": {"items": {"x-key": "b"}}}},
            "outermost",
            ("properties", "a", "items", "x-key"),
        ),
        ({"properties": {"a": NUMBER}, "x-locale": "de-DE"}, "goes on a field", ("x-locale",)),
        ({"properties": {"a": {"items": NUMBER, "x-unit": "days"}}}, "list's items", None),
        ({"properties": {"a": {"items": {"x-context": "b"}}}}, "list itself", None),
        ({"properties": {"a": {"x-compute": "1"}}}, '"x-computed"', ("properties", "a", "x-compute")),
        ({"properties": {"a": {"x-computed": "b + 1"}}}, "undeclared", ("properties", "a", "x-computed")),
        (
            {"properties": {"a": {"x-transform": ["lower"]}}},
            "lowercase",
            ("properties", "a", "x-transform", 0),
        ),
        ({"properties": {"a": {"format": "url"}}}, '"uri"', ("properties", "a", "format")),
        ({"properties": {"a": NUMBER | {"default": "x"}}}, "not a number", ("properties", "a", "default")),
        ({"properties": {"a": NUMBER | {"minimum": "1"}}}, "not a valid", ("properties", "a", "minimum")),
        ({"properties": {"a": {"pattern": "("}}}, "not a valid", ("properties", "a", "pattern")),
        ({"properties": {"a": {"format": "date-time", "x-timezone": "Mars"}}}, "unknown time zone", None),
        ({"properties": {"a": {"format": "date", "x-format": "dd/MM/yyyy"}}}, "%d/%m/%Y", None),
        ({"properties": {"sku": TEXT, "SKU": TEXT}}, "fold", ("properties", "SKU")),
        ({"properties": {"a": {"properties": {"b": TEXT, "B": TEXT}}}}, "fold", None),
        ({"properties": {"Page_URL": TEXT}}, "adds itself", ("properties", "Page_URL")),
        ({"properties": {"unit price": TEXT}}, '"unit_price"', ("properties", "unit price")),
        ({"properties": {"a": {"$ref": "#"}}}, "recursive", ("properties", "a", "$ref")),
        ({"properties": {"a": {"$ref": "#/$defs/b"}}}, "points at nothing", ("properties", "a", "$ref")),
        ({"properties": {"a": {"$ref": "#/$defs/d0"}}, "$defs": DOUBLING}, "more than 5000 parts", None),
        ({"properties": {"a": nested(50)}}, "nested more than", None),
        ({"type": "array", "items": TEXT}, "needs type: object", ()),
    ],
)
def test_a_wrong_schema_is_refused_with_its_cause_and_place(body, message, path):
    with pytest.raises(Problem) as refusal:
        Schema("sample", body)
    assert message in refusal.value.message
    assert path is None or refusal.value.path == path


@pytest.mark.parametrize(
    ("meant", "slips"),
    [
        ("x-volatile", "x-volatil x-volitile x-Volatile volatile x_volatile"),
        ("x-key", "x-keys x-kye x-KEY X-Key x-primary-key x-primaryKey"),
        ("x-timezone", "x-time-zone x-tz"),
        ("x-format", "x-date-format x-fromat"),
        ("x-transform", "x-transforms x-transformation"),
        ("required", "x-required"),
    ],
)
def test_a_slip_in_one_of_our_keywords_names_it(meant, slips):
    for slip in slips.split():
        with pytest.raises(Problem, match=f'did you mean "{meant}"'):
            Schema("sample", {"properties": {"a": TEXT}, slip: ["a"]})


def test_a_record_may_state_its_key_and_volatile_fields_behind_a_reference():
    record = {"properties": {"a": TEXT, "b": TEXT}, "x-key": "a", "x-volatile": "b"}
    schema = Schema("sample", {"$ref": "#/$defs/record", "$defs": {"record": record}})
    assert (schema.key, schema.volatile) == (("a",), ("b",))


@pytest.mark.parametrize(
    "name", ["pages", "Product", "my-table", "price_history", "schema_org_book", "1st", ""]
)
def test_a_table_name_that_would_clash_or_break_is_refused(name):
    with pytest.raises(Problem, match="schema name"):
        Schema(name, {"properties": {"a": TEXT}})


@pytest.mark.parametrize("keyword", ["$ref", "$schema", "$dynamicRef"])
def test_a_schema_reads_no_file(tmp_path, keyword):
    other = tmp_path / "other.json"
    other.write_text('{"type": "object"}')
    with pytest.raises(Problem):
        Schema("sample", {"properties": {"a": TEXT}, keyword: other.as_uri()})


@pytest.mark.parametrize("pattern", [r"^(a+)+$", r"^(?=(a+)+\1$)(a|aa)+\1$"])
def test_a_catastrophic_pattern_ends_in_a_rejection(pattern):
    assert converted("a" * 5000 + "!", {"type": "string", "pattern": pattern}) is None


class Colour(enum.Enum):
    RED = "red"


class Offer(BaseModel):
    price: Decimal = Field(gt=0)
    until: date | None = None


class Product(BaseModel):
    title: str
    link: HttpUrl | None = None
    best: Offer | None = None
    offers: list[Offer] = []
    colour: Colour = Colour.RED
    size: Literal["S", "M"] | None = None
    seen: datetime | None = None
    lasts: timedelta | None = None
    tags: set[str] | None = None
    pair: tuple[int, str] | None = None
    either: int | str | None = None
    specs: dict[str, Any] | None = None
    count: int | None = None
    sold: bool | None = None


PRODUCT = Schema("product", Product.model_json_schema())


def test_a_pydantic_model_gives_columns_and_records_that_it_accepts():
    offer = "struct<price:double,until:date>"
    assert [glue_type(column.type) for column in PRODUCT.columns] == [
        *("string", "string", offer, f"array<{offer}>", "string", "string", "timestamp", "string"),
        *("array<string>", "string", "string", "string", "bigint", "boolean"),
    ]
    raw = {
        "title": "A",
        "best": {"price": "$5.50", "until": "4 March 2026"},
        "lasts": "2 h",
        "specs": {"b": 1, "a": [2]},
    }
    record, errors, _ = PRODUCT.check(raw | {"seen": "2026-03-04T10:00:00.25+01:00"})
    assert errors == []
    assert Product(**record).best == Offer(price=Decimal("5.5"), until=date(2026, 3, 4))
    [row] = through_parquet(PRODUCT, [record]).to_pylist()
    assert (row["best"]["until"], row["specs"], row["colour"]) == (date(2026, 3, 4), '{"a":[2],"b":1}', "red")
    assert row["seen"].isoformat() == "2026-03-04T09:00:00.250000"


def test_duckdb_reads_the_types_that_are_declared_for_it():
    database = duckdb.connect()
    database.register("stored", through_parquet(PRODUCT, []))
    pq_types = [str(type).replace("TIMESTAMP_MS", "TIMESTAMP") for type in database.table("stored").types]
    assert pq_types == [str(duckdb.sqltype(duckdb_type(column.type))) for column in PRODUCT.columns]


TEXTS = st.text(st.characters(), max_size=8) | st.text("0123456789.,-+:/ eTZPHM$", max_size=25)
SAMPLES = st.sampled_from(
    ["\ud800", "5", "2026-03-04", "9999-12-31T23:59:59-01:00", "/a", "PT1H", "S", 10**30]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS | SAMPLES,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["price", "until"]) | TEXTS, inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(list(Product.model_fields)), VALUES, max_size=4))
def test_any_record_becomes_a_storable_row_or_a_storable_reject(raw):
    result = checked_result(
        [{"title": "A"} | raw], PRODUCT, Page("https://a.example/", b""), "data_map", None
    )
    assert result.rows or result.rejects
    assert through_parquet(PRODUCT, [row.record for row in result.rows]).num_rows == len(result.rows)
    assert orjson.loads(orjson.dumps([(each.record, each.errors) for each in result.rejects])) == [
        [each.record, each.errors] for each in result.rejects
    ]


def test_each_record_of_a_page_is_checked_alone_against_its_base_url():
    schema = schema_of(["link"], link={"format": "uri"}, price=NUMBER)
    page = Page("https://a.example/list", b'<base href="/shop/">')
    result = checked_result(
        [{"link": "a.html", "price": "?"}, {"price": "5"}], schema, page, "data_map", None
    )
    assert [row.record for row in result.rows] == [{"link": "https://a.example/shop/a.html", "price": None}]
    assert [(each.record, each.kept) for each in result.rejects] == [
        ({"link": "a.html", "price": "?"}, True),
        ({"price": "5"}, False),
    ]


def test_records_with_no_schema_are_only_made_storable():
    deep = []
    for _ in range(5000):
        deep = [deep]
    records = [{"a": HintedText("1.299\ud800", Hints()), "b": 10**30}, {"a": deep, "b": 1}]
    result = checked_result(records, None, Page("https://a.example/", b""), "data_map", None)
    assert [row.record for row in result.rows] == [{"a": "1.299\ufffd", "b": str(10**30)}]
    assert result.rejects[0].errors == ["record: is nested more than 100 deep"]
