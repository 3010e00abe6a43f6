"""Each folder holds a page, the pipelines to run on it, and text that its markdown must have and lack."""

import json
from pathlib import Path

import pytest

from pagelake.extraction.engine import Engine
from pagelake.extraction.page import Page


@pytest.mark.parametrize(
    "folder", sorted(Path(__file__).parent.glob("markdown-*")), ids=lambda each: each.name
)
def test_the_page_gives_its_markdown(folder):
    case = json.loads((folder / "case.json").read_bytes())
    engine = Engine.from_file("pipelines.yaml", (folder / "pipelines.yaml").read_bytes())
    [row] = engine.extract(Page(case["url"], (folder / "page.html").read_bytes(), case["content_type"])).rows
    markdown = row.record["markdown"]
    assert [text for text in case["contains"] if text not in markdown] == [], case["why"]
    assert [text for text in case["lacks"] if text in markdown] == [], case["why"]
