"""The stack against the laptop, with every message delivered twice."""

import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pagelake.cli import main
from pagelake.deployment import open_deployment
from tests.aws import shop
from tests.support.athena import glue_tables, table_files
from tests.support.site import Site
from tests.support.stack import deployed_stack

VARYING = {"fetched_at", "job_id", "generation", "raw_key", "raw_offset", "raw_length"}


@pytest.fixture
def site():
    with Site(shop.pages()) as site:
        yield site


def table(deployment, name):
    """Athena has only lower-case names."""

    def lowered(value):
        if isinstance(value, dict):
            return {key.lower(): lowered(each) for key, each in value.items() if key not in VARYING}
        return [lowered(each) for each in value] if isinstance(value, list) else value

    return lowered(deployment.query(f"SELECT * FROM {name} ORDER BY page_url").read_all().to_pylist())


def test_the_stack_gives_the_laptops_rows_and_replaces_them(tmp_path, site):
    laptop_options = [
        "--config",
        shop.write(tmp_path / "config", shop.FILES),
        "--lake",
        str(tmp_path / "lake"),
    ]
    main(["run", site.url("/"), "--depth", "1", "--allow-private", *laptop_options])
    laptop = open_deployment(tmp_path / "config", tmp_path / "lake")

    def assert_same_rows():
        for name in ("product", "product_history", "product_changes", "rejects", "pages"):
            assert table(stack.deployment, name) == table(laptop, name) != []

    with deployed_stack(tmp_path, twice=True) as stack:
        stack.upload(shop.FILES)
        stack.deployment.publish_config()
        laptop_paths, site.visits = sorted(site.paths), []
        job_id = stack.send(json.dumps({"url": site.url("/"), "depth": 1}))
        stack.settle()
        assert sorted(site.paths) == laptop_paths
        assert_same_rows()
        assert [row["price"] for row in table(stack.deployment, "product")] == [1.5, 2.5, 3.5, 4.5]
        assert stack.rows("SELECT DISTINCT job_id FROM pages") == [{"job_id": job_id}]
        assert_glue_types_match_parquet(
            stack, at_least={"_recent_product", "_recent_pages", "_recent_rejects"}
        )

        site.visits = []
        changed = {"maps/127.0.0.1.yaml": shop.MAP.replace("css: h1", "css: h2")}
        shop.write(tmp_path / "config", changed)
        stack.upload(changed)
        assert main(["reprocess", *laptop_options]) == main(["reprocess", "--stack", stack.name]) == 0
        stack.settle()
        assert [row["title"] for row in table(stack.deployment, "product")] == [
            f"Bouilloire {n}" for n in "1234"
        ]
        assert_same_rows()

        stack.redeliver_everything()
        stack.settle()
        stack.run_schedule("upkeep")
        assert main(["compact", "--stack", stack.name]) == 0
        assert_same_rows()
        assert_glue_types_match_parquet(stack, at_least={"_recent_product"})
        assert site.visits == []
        assert {call.caller.partition(".")[2] for call in stack.calls} >= {
            "intake",
            "fetch",
            "extract",
            "catalog",
            "maintain",
        }


def assert_glue_types_match_parquet(stack, at_least):
    checked = set()
    for name, glue in glue_tables(stack.output("Database")).items():
        for stored in table_files(glue) if glue["TableType"] == "EXTERNAL_TABLE" else ():
            schema = pq.read_schema(io.BytesIO(stored.value))
            declared = {column["Name"]: column["Type"] for column in glue["StorageDescriptor"]["Columns"]}
            assert {field.name.lower(): hive_type(field.type) for field in schema} == declared
            checked.add(name)
    assert checked >= at_least


def hive_type(type):
    """Athena's reading of a Parquet type, written apart from the product's own mapping."""
    if pa.types.is_list(type):
        return f"array<{hive_type(type.value_type)}>"
    if pa.types.is_struct(type):
        return "struct<" + ",".join(f"{field.name.lower()}:{hive_type(field.type)}" for field in type) + ">"
    names = {"int64": "bigint", "bool": "boolean", "date32[day]": "date", "timestamp[ms]": "timestamp"}
    return (names | {"string": "string", "double": "double"})[str(type)]
