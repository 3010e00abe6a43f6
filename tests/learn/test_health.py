import time

import pytest
import sqlglot

from pagelake.frontier.jobs import new_job
from pagelake.operations.health import check_health
from pagelake.raw.capture import Capture
from tests.support.tables import StoredLake

SCHEMA = {
    "type": "object",
    "required": ["title"],
    "properties": {
        "title": {"type": "string"},
        "price": {"type": "number"},
        "tags": {"type": "array", "items": {"type": "string"}},
    },
}
FIELDS = [
    {"name": "title", "css": "h2"},
    {"name": "price", "css": "b"},
    {"name": "tags", "css": "i", "all": True},
]
MAP = {"rows": "items", "fields": [{"name": "items", "root": "li", "fields": FIELDS}]}
FULL = "<li><h2>Tea</h2><b>5</b><i>hot</i>"
NO_PRICE = "<li><h2>Tea</h2><i>hot</i>"


class Shop(StoredLake):
    def __init__(self, folder, schema_id="item"):
        conditions = [{"kind": "url_patterns", "params": {"deny": ["/moved/*"]}}]
        host = {"conditions": conditions, "map": MAP} | ({"schema_id": schema_id} if schema_id else {})
        super().__init__(folder, {"schemas/item.json": SCHEMA, "maps/s.example.json": host})
        self.asked = []

    def query(self, sql):
        self.asked.append(sql)
        return super().query(sql)

    def fetch(self, bodies, first=0, folder="p"):
        """Lands one job, an hour after the last. None is a page that failed."""
        self.skew += 3600
        self.job = new_job(self.ports, "fetch")
        captures = []
        for number, body in enumerate(bodies, first):
            capture = Capture(
                f"https://s.example/{folder}/{number}", self.job.id, round(time.time() + self.skew, 3)
            )
            capture.http_status, capture.headers = 200 if body else 500, {"content-type": "text/html"}
            capture.body, capture.outcome = (body or "").encode(), "fetched" if body else "failed"
            captures.append(capture)
        self.land(*captures)
        return self

    def problems(self):
        return [problem.message for problem in check_health(self, self.job.id)]


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


def test_a_host_that_mostly_fails_or_gives_no_rows_is_unhealthy(shop):
    assert shop.fetch([FULL, None]).problems() == []
    assert shop.fetch([FULL, None, "<li><b>5</b>"]).problems() == [
        "most pages gave nothing: 1 failed and 1 rejected of 3"
    ]
    assert shop.fetch([FULL] * 2, folder="moved").problems() == [
        "it is mapped, but no row came from 2 fetched page(s)"
    ]


@pytest.mark.parametrize(("schema_id", "table"), [("item", "item"), (None, "records")])
def test_an_optional_field_that_collapses_stays_a_fault_until_it_returns(tmp_path, schema_id, table):
    shop = Shop(tmp_path, schema_id).fetch([FULL] * 6)
    fell = [
        f"the fill rate of {table}.{name} fell from 100% (6 of 6) to 0% (0 of 6)"
        for name in ("price", "tags")
    ]
    assert shop.fetch(["<li><h2>Tea</h2>"] * 6).problems() == fell
    assert shop.fetch(["<li><h2>Tea</h2>"] * 6).fetch([NO_PRICE] * 6).problems() == fell[:1]
    assert shop.fetch([FULL] * 6).problems() == []


def test_fewer_rows_and_more_rejects_are_noticed(shop):
    shop.fetch([FULL * 10] * 6)
    assert shop.fetch([FULL] * 6).problems() == [
        "the row count of item fell from 60 to 6 on the same 6 page(s)"
    ]
    assert shop.fetch([FULL * 9 + "<li><h2>Tea</h2><b>call us</b>"] * 6).problems() == [
        "pages with rejects rose from 0% (0 of 6) to 100% (6 of 6)"
    ]


def test_small_or_differently_composed_jobs_raise_no_alarm(shop):
    shop.fetch([FULL * 3] * 20 + [NO_PRICE] * 12)
    assert shop.fetch([NO_PRICE] * 12, first=20).problems() == []
    assert shop.fetch([NO_PRICE * 3]).problems() == []
    assert shop.fetch([NO_PRICE] * 12, folder="used").problems() == []


def test_a_field_that_was_filled_only_during_a_sale_may_empty_again(shop):
    shop.fetch([NO_PRICE] * 8).fetch([NO_PRICE] * 8).fetch([FULL] * 8)
    assert shop.fetch([NO_PRICE] * 8).problems() == []


def test_a_collapse_on_urls_never_seen_before_is_noticed_in_sql_that_athena_reads(shop):
    shop.fetch([FULL] * 12).fetch([NO_PRICE] * 12, first=100).fetch([NO_PRICE] * 12, first=200)
    assert shop.problems() == ["the fill rate of item.price fell from 100% (12 of 12) to 0% (0 of 12)"]
    assert len([sqlglot.parse_one(sql, read="trino") for sql in shop.asked]) == 3
