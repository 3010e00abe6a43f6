"""Each folder holds a page, the pipelines to run on it, and the record that must come out."""

import json
from pathlib import Path

import pytest

from pagelake.extraction.engine import Engine
from pagelake.extraction.page import Page

CASES = {
    path.parent: json.loads(path.read_bytes()) for path in sorted(Path(__file__).parent.glob("*/case.json"))
}


@pytest.mark.parametrize(
    "folder", [each for each in CASES if "record" in CASES[each]], ids=lambda each: each.name
)
def test_the_page_gives_its_record(folder):
    case = CASES[folder]
    engine = Engine.from_file("pipelines.yaml", (folder / "pipelines.yaml").read_bytes())
    extraction = engine.extract(Page(case["url"], (folder / "page.html").read_bytes(), case["content_type"]))
    assert (extraction.status, extraction.reason) == ("ok", None)
    assert [row.record for row in extraction.rows] == [case["record"]], case["why"]
