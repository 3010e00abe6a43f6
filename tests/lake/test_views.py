import json
import re

import pyarrow.parquet as pq
import pytest
import sqlglot
from sqlglot import exp
from sqlglot.optimizer.qualify import qualify

from pagelake.catalog.store import read_head, read_tables
from pagelake.tables.views import physical_tables, trino_type, views
from pagelake.tables.writer import arrow_schema
from tests.support.docs import code_blocks
from tests.support.tables import PRODUCT, StoredLake, items, page, shop_files

PRICES = "SELECT sku, price, job_id FROM product ORDER BY ALL"
CHANGES = "SELECT job_id, change, sku, price, previous.price AS was FROM product_changes ORDER BY ALL"


@pytest.mark.parametrize(
    ("later", "current"),
    [
        (page("1", "new", 1, {"b": 2}), [("b", 2, "new")]),
        (page("1", "new", 1, status=503), [("a", 1, "old")]),
        (page("1", "new", 1, {"a": "ask"}), [("a", 1, "old")]),
        (page("1", "new", 1, outcome="skipped", reason="robots.txt"), [("a", 1, "old")]),
        (page("1", "new", 1, status=404), []),
        (page("1", "new", 1, outcome="skipped", reason="moved", gone=True), []),
    ],
    ids=["good", "failure", "only rejects", "robots.txt", "404", "permanent redirect"],
)
def test_what_a_later_fetch_does_to_the_current_rows(lake, later, current):
    lake.land(later)
    lake.land(page("1", "old", 0, {"a": 1}))
    assert lake.rows(PRICES) == current


def test_a_later_failed_attempt_does_not_hide_a_success_in_the_same_job(lake):
    lake.land(page("1", "j", 0, {"a": 1}), page("1", "j", 0.1, {"a": 2}), page("1", "j", 0.2, status=500))
    assert lake.rows("SELECT status, price FROM pages JOIN product_history USING (page_url)") == [("ok", 2)]


def test_changes_follow_keys_across_order_outages_and_returns(lake):
    days = [{"a": 1, "b": 1}, {"b": 1, "a": 2}, 500, {"a": 2}, 404, {"a": 3}]
    for day, body in enumerate(days):
        lake.land(
            page("1", str(day), day, body) if isinstance(body, dict) else page("1", str(day), day, "", body)
        )
    assert lake.rows(CHANGES) == [
        ("0", "added", "a", 1, None),
        ("0", "added", "b", 1, None),
        ("1", "changed", "a", 2, 1),
        ("3", "removed", "b", 1, 1),
        ("4", "removed", "a", 2, 2),
        ("5", "added", "a", 3, None),
    ]


def test_without_a_key_records_that_only_move_are_no_change_and_the_rest_pair_up_in_order(tmp_path):
    lake = StoredLake(tmp_path, shop_files(schema={k: v for k, v in PRODUCT.items() if k != "x-key"}))
    days = ["a1 b2", "b2 a1", "c3 b2 a1", "c3 a9 b2", "b2 b2 a9 c3", "a9 c3 b2"]
    for day, listed in enumerate(days):
        lake.land(page("1", str(day), day, items(listed.split())))
    assert lake.rows(CHANGES) == [
        ("0", "added", "a", 1, None),
        ("0", "added", "b", 2, None),
        ("2", "added", "c", 3, None),
        ("3", "changed", "a", 9, 1),
        ("4", "added", "b", 2, None),
        ("5", "removed", "b", 2, 2),
    ]


def later_changes(lake, days):
    for day, listed in enumerate(days):
        lake.land(page("1", str(day), day, items(each.split("=") for each in listed.split())))
    return [" ".join(map(str, row)) for row in lake.rows(CHANGES) if row[0] != "0"]


@pytest.mark.parametrize("key", [["sku"], []], ids=["with a key", "without"])
@pytest.mark.parametrize(
    ("days", "changes"),
    [
        (["a=1 b=2", "a=ask b=2"], []),
        (["a=1 b=2", "a=ask b=2", "b=2 a=call", "a=1 b=2"], []),
        (["a=1 b=2", "a=ask b=2", "a=3 b=2"], ["2 changed a 3 1"]),
        (["a=1 b=2", "a=ask b=2", "b=2"], ["2 removed a 1 1"]),
        (["a=1 b=2 c=3", "a=ask b=2", "a=1 b=2"], ["1 removed c 3 3"]),
        (["a=1 b=2", "a=ask b=5", "a=1 b=5"], ["1 changed b 5 2"]),
        (["a=1 b=2 c=ask", "b=2 c=ask", "b=2 c=3"], ["1 removed a 1 1", "2 added c 3 None"]),
        (["a=1 b=2", "a=ask b=2", "a=1 b=ask", "a=1 b=2"], []),
        (["a=1 b=2 c=3", "=1 b=2", "a=1 b=2"], ["1 removed c 3 3"]),
    ],
)
def test_a_rejected_item_has_not_been_removed(tmp_path, key, days, changes):
    lake = StoredLake(tmp_path, shop_files(schema=PRODUCT | {"x-key": key}))
    assert later_changes(lake, days) == changes
    lake.compact()
    assert [" ".join(map(str, row)) for row in lake.rows(CHANGES) if row[0] != "0"] == changes


def test_a_reject_that_says_little_holds_back_no_item_that_is_there(lake):
    days = ["a=1 b=1 c=1", "=1 b=1 c=4", "=1 a=1 b=1 c=4", "a=1 b=1 c=4"]
    assert later_changes(lake, days) == ["1 changed c 4 1"]


@pytest.mark.parametrize(
    ("field", "spellings"),
    [
        ({"type": "integer"}, ["No. 7", "7", "8"]),
        ({"type": "string", "format": "uri"}, ["/a", "/a?utm_source=x", "/b"]),
        ({"type": "string", "format": "date"}, ["2026-03-04", "4 March 2026", "2026-03-05"]),
        (
            {"type": "string", "format": "date-time"},
            ["2026-03-04T10:00Z", "2026-03-04T11:00+01:00", "2026-03-04T12:00Z"],
        ),
    ],
)
def test_a_rejected_item_is_known_by_its_converted_key(tmp_path, field, spellings):
    schema = PRODUCT | {"properties": PRODUCT["properties"] | {"sku": field}}
    lake, (first, again, other) = StoredLake(tmp_path, shop_files(schema=schema)), spellings
    for day, listed in enumerate(
        [{first: 1, other: 2}, {again: "ask", other: 2}, {first: "ask"}, {other: 2}]
    ):
        lake.land(page("1", str(day), day, listed))
    assert lake.rows("SELECT job_id, change, price FROM product_changes WHERE job_id <> '0'") == [
        ("3", "removed", 1)
    ]


def test_only_the_documents_and_chunks_whose_text_changed_are_changes(tmp_path):
    steps = [{"kind": "extractor", "params": {"kind": kind}} for kind in ("markdown", "chunks")]
    lake = StoredLake(tmp_path, {"pagelake.json": {"pipelines": [{"steps": steps}]}})

    def article(ending):
        return f"<h2>One</h2><p>{'Steady words stay here. ' * 90}<h2>Two</h2><p>{f'It ends {ending}. ' * 90}"

    for day, ending in enumerate(["well", "well", "badly"]):
        lake.land(page("1", str(day), day, article(ending)))
    assert lake.rows("SELECT job_id, change FROM documents_changes ORDER BY 1") == [
        ("0", "added"),
        ("2", "changed"),
    ]
    later = lake.rows("SELECT job_id, to_json(c) FROM chunks_changes c WHERE job_id <> '0'")
    assert later
    assert all(job == "2" and "It ends" in chunk for job, chunk in later)


def test_records_without_a_schema_are_current_and_have_a_history(tmp_path):
    lake = StoredLake(
        tmp_path, {"maps/shop.example.json": {"map": {"fields": [{"name": "sku", "css": "b"}]}}}
    )
    lake.land(page("1", "0", 0, {"a": 1}), page("1", "1", 1, {"b": 1}))
    assert lake.rows("SELECT extractor, record FROM records") == [("data_map", '{"sku":"b"}')]
    assert lake.rows("SELECT count(*) FROM records_history") == [(2,)]


def test_every_view_can_be_queried_while_empty(lake):
    names = [name for (name,) in lake.rows("SHOW TABLES")]
    assert {"pages", "records", "rejects", "product_history", "chunks_changes"} <= set(names)
    assert not [name for name in names if name.startswith("_")]
    assert lake.rows(" UNION ALL ".join(f"SELECT 1 FROM {name}" for name in names)) == []


def test_names_that_are_keywords_stay_names(tmp_path):
    schema = {
        "type": "object",
        "x-key": "from",
        "properties": {"from": {"type": "string"}, "r": {"type": "string"}},
    }
    fields = [{"name": "from", "css": ".sku"}, {"name": "r", "css": ".price"}]
    host = {"schema_id": "order", "map": {"fields": fields}}
    lake = StoredLake(tmp_path, {"schemas/order.json": schema, "maps/shop.example.json": host})
    lake.land(page("1", "0", 0, {"a": 1}), page("1", "1", 1, {"a": 2}))
    assert lake.rows('SELECT "from", r FROM "order"') == [("a", "2")]
    assert lake.rows("SELECT previous FROM order_changes WHERE change = 'changed'") == [
        ({"from": "a", "r": "1"},)
    ]


def test_views_are_trino_sql_over_existing_columns_with_only_functions_that_athena_has(lake):
    tables = read_tables(lake.ports.objects, read_head(lake.ports))
    tables = {name: tables[name] for name in ("product", "schema_org_recipe")}
    catalog = {t.name: {c.name: trino_type(c.type) for c in t.columns} for t in physical_tables(tables)}
    for view in views(tables, "athena"):
        tree = sqlglot.parse_one(view.sql, read="trino")
        assert {table.name for table in tree.find_all(exp.Table)} <= set(catalog)
        qualify(tree, dialect="trino", schema=catalog)
        called = set(re.findall(r"(\w+)\(", view.sql.lower()))
        functions = {"row_number", "lag", "lead", "coalesce", "strpos", "max", "json_format"}
        functions |= {"min", "count", "least", "json_extract_scalar"}
        assert called <= functions | {"cast", "try_cast", "row", "array"}
        sorted_by = {part.name for each in tree.find_all(exp.Window) for part in each.args["partition_by"]}
        columns = tables[view.table].columns if view.table in tables else ()
        assert not sorted_by & {column.name for column in columns if not isinstance(column.type, str)}
        assert "time zone" not in view.sql.lower()


def test_files_hold_exactly_the_declared_types_with_times_in_milliseconds(lake):
    lake.land(page("1", "j", 0, {"a": 1, "b": "bad"}))
    declared = physical_tables(read_tables(lake.ports.objects, read_head(lake.ports)))
    checked = 0
    for table in declared:
        for path in (lake.folder / table.prefix).glob("*.parquet"):
            file = pq.ParquetFile(path)
            assert file.schema_arrow == arrow_schema(table.columns)
            column = next(each for each in file.schema if each.name == "fetched_at")
            assert json.loads(column.logical_type.to_json())["timeUnit"] == "milliseconds"
            checked += 1
    assert checked == 3


def test_the_manuals_queries_answer_on_both_engines(lake):
    today = (lake.ports.now() - page("1", "j", 0).fetched_at) / 86400
    lake.land(page("1", "old", today - 1.5, {"a": 1}), page("2", "old", today - 1.5, {"b": "bad"}))
    lake.land(page("1", "new", today, {"a": 2}))
    for sql in code_blocks("docs/tables.md", "sql"):
        sqlglot.parse_one(sql, read="trino")
        assert lake.rows(sql), sql
