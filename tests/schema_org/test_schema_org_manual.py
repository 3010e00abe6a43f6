import json
import re

from pagelake.cli import main
from pagelake.extraction.schema_org.schemas import SCHEMAS
from tests.support.docs import ROOT, code_blocks

PAGE = "docs/schema-org.md"


def test_the_example_gives_the_row_shown(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pipelines.yaml").write_text(code_blocks(PAGE, "yaml")[0])
    (tmp_path / "page.html").write_text(code_blocks(PAGE, "html")[0])
    main(["parse", "https://shop.example/kettle", "--content", "page.html", "-f", "pipelines.yaml"])
    record = json.loads(capsys.readouterr().out)["record"]
    stated = {name: value for name, value in record.items() if value is not None}
    assert stated == json.loads(code_blocks(PAGE, "json")[0])


def test_every_column_is_listed():
    rows = re.findall(r"\| `(schema_org_\w+)` \| (.*) \|", (ROOT / PAGE).read_text(encoding="utf-8"))
    shared = {"name", "description", "url", "image"}
    assert {table: shared | set(re.findall(r"\w+", columns)) for table, columns in rows} == {
        schema.name: {column.name for column in schema.columns} for schema in SCHEMAS
    }
