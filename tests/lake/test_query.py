import csv
import io
import json

import pytest

from pagelake.errors import UsageError
from pagelake.tables.sql import literal
from tests.support.lake import Lake
from tests.support.tables import StoredLake, page


@pytest.fixture
def cli(tmp_path):
    lake = Lake(tmp_path)
    (lake.path / "state").mkdir(parents=True)
    return lake


def test_jsonl_keeps_types_and_repeated_names(cli):
    sql = (
        "SELECT 9007199254740993 AS n, 1.10 AS n, sum(2) AS total, true AS b, NULL AS nothing,"
        " [{'a': 'é'}] AS l, DATE '2027-01-02' AS d, TIMESTAMP '2027-01-02 03:04:05' AS t,"
        " INTERVAL 90 SECOND AS i, 'nan'::double AS f"
    )
    assert json.loads(cli.cli("query", sql, "--format", "jsonl").out) == {
        "n": 9007199254740993,
        "n_1": 1.1,
        "total": 2,
        "b": True,
        "nothing": None,
        "l": [{"a": "é"}],
        "d": "2027-01-02",
        "t": "2027-01-02T03:04:05Z",
        "i": "P0M0DT90S",
        "f": None,
    }


def test_csv_keeps_text_as_text(cli):
    texts = ['a,"b"\nc', "a\rb", "=1+1", "-5", "@x", "it's\0"]
    sql = f"SELECT {', '.join(map(literal, texts))}, -1.5, NULL, ['x']"
    _, row = csv.reader(io.StringIO(cli.cli("query", sql, "--format", "csv").out, newline=""))
    assert row == ['a,"b"\nc', "a\rb", "'=1+1", "-5", "'@x", "it's\0", "-1.5", "", '["x"]']


def test_a_table_lines_up_and_sends_no_codes_to_the_terminal(cli):
    sql = "SELECT * FROM (VALUES ('日本', 1), (chr(27) || chr(10), 200), (NULL, NULL)) t(name, n)"
    assert cli.cli("query", sql).out.splitlines() == [
        "name         n",
        "--------  ----",
        "日本         1",
        "\\u001b\\n   200",
        "NULL      NULL",
    ]


def test_an_empty_result_still_has_its_header(cli):
    assert cli.cli("query", "SELECT page_url FROM pages", "--format", "csv").out == "page_url\n"


@pytest.mark.parametrize(
    ("sql", "complaint"),
    [
        ("SELECT * FROM nope", "The tables are: pages"),
        ("SELEC 1", "syntax error"),
        ("DELETE FROM pages", "read-only"),
        ("INSTALL httpfs", "read-only"),
        ("SELECT 1; SELECT 2", "one query"),
        ("", "give a query"),
        (
            "SELECT (CASE WHEN i < 5000000 THEN '1' ELSE 'x' END)::int AS n FROM range(5000001) t(i)",
            "convert",
        ),
    ],
)
def test_a_wrong_query_is_a_usage_error(lake, sql, complaint):
    with pytest.raises(UsageError, match=complaint):
        lake.query(sql).read_all()


def test_no_extension_is_fetched(lake):
    assert lake.rows("SELECT current_setting('autoinstall_known_extensions')") == [(False,)]


def test_a_result_streams(lake):
    assert lake.query("SELECT * FROM range(1000000000000)").read_next_batch().num_rows > 0


def test_a_folders_name_is_no_pattern_or_partition(tmp_path):
    lake = StoredLake(tmp_path / "it's [a]*" / "price=7")
    lake.land(page("1", "j", 0, {"a": 1}))
    assert lake.rows("PIVOT (SELECT sku, price FROM PRODUCT) ON sku USING max(price)") == [(1,)]
