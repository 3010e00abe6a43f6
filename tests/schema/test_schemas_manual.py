import json
import re

import yaml

from pagelake.schema.schema import Schema
from tests.support.docs import ROOT, code_blocks
from tests.support.values import converted


def test_the_example_schema_gives_the_record_shown():
    schema = Schema("product", yaml.safe_load(code_blocks("docs/schemas.md", "yaml")[0]))
    raw, expected = map(json.loads, code_blocks("docs/schemas.md", "json"))
    record, [error], _ = schema.check(raw)
    assert record == expected
    assert error.startswith("released:")


def test_the_table_of_conversions_is_true():
    page = (ROOT / "docs/schemas.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\{.*\})` \| `(.*)` \| ?(\S*) \| (?:`(.*)`|rejected) \|$", page, re.MULTILINE)
    assert len(rows) > 30
    for field, text, locale, result in rows:
        assert converted(text, yaml.safe_load(field), locale or None) == json.loads(result or "null"), text
