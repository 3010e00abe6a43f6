import json

import pytest

from pagelake.extraction.engine import Engine
from pagelake.extraction.page import Page
from tests.support.docs import code_blocks

MAPS = list(zip(code_blocks("docs/maps.md", "yaml"), code_blocks("docs/maps.md", "json"), strict=True))


@pytest.mark.parametrize(
    ("manual", "example", "expected"),
    [*(("maps", *pair) for pair in MAPS), ("crawl4ai", *code_blocks("docs/crawl4ai.md", "json"))],
    ids=range(len(MAPS) + 1),
)
def test_each_example_gives_the_records_shown(manual, example, expected):
    (markup,) = code_blocks(f"docs/{manual}.md", "html")
    engine = Engine.from_file("map.yaml", example.encode())
    extraction = engine.extract(Page("https://shop.example/tea/7", markup.encode()))
    assert [row.record for row in extraction.rows] == json.loads(expected)
