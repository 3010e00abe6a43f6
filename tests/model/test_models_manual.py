import gzip
import json

import pytest

from benchmarks import model_quality
from pagelake.extraction.asking import cosine, learned, llm
from tests.model.shop import SCHEMA, map_writer, old_page, parse, reader
from tests.support.docs import ROOT, code_blocks

SETTINGS, *STEPS = code_blocks("docs/models.md", "yaml")


def test_the_settings_are_valid_and_the_query_runs(lake, site):
    assert lake.write("pagelake.yaml", SETTINGS).cli("check").code == 0
    lake.run(site.url("/"))
    assert lake.rows(code_blocks("docs/models.md", "sql")[0]) == []


@pytest.mark.parametrize(
    ("number", "answer", "value"),
    [
        (0, map_writer, 1.5),
        (1, reader, 1.5),
        (2, {"description": "Fine.", "keywords": []}, "Fine."),
        (3, None, ["Item 1", "Reviews"]),
    ],
)
def test_each_example_step_gives_a_record(lake, claude, number, answer, value):
    claude.answers = [answer]
    lake.write("schemas/item.yaml", json.dumps(SCHEMA)).write("maps/127.0.0.1.yaml", STEPS[number])
    review = "<h2>Reviews</h2><p>I bought this last year, and I would gladly buy it again. Five stars."
    [line] = parse(lake, old_page(1) + review * (number == 3))[1]
    assert value in line["record"].values()


def test_every_parameter_is_in_the_manual():
    text = (ROOT / "docs/models.md").read_text()
    fields = {
        f.alias or name for kind in (cosine, learned, llm) for name, f in kind.Params.model_fields.items()
    }
    assert [name for name in fields if f"`{name}" not in text] == []


def test_the_quality_command_predicts_every_page_without_showing_labels(lake, claude, capsys):
    claude.answers = [map_writer]
    with (lake.folder / "truth.jsonl").open("w") as truth:
        for n in range(5):
            (lake.folder / f"{n}.gz").write_bytes(gzip.compress(old_page(n).encode()))
            row = {
                "id": n,
                "url": f"http://shop.example/{n}",
                "file": f"{n}.gz",
                "site": "s",
                "page_type": "item",
            }
            print(
                json.dumps(row | {"example": n < 3, "record": {"title": "LABEL", "price": None}}), file=truth
            )
    model_quality.main([str(lake.folder), "--config", str(lake.config)])
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert lines == [{"id": n, "record": {"title": f"Item {n}", "price": f"${n}.50"}} for n in range(5)]
    assert "LABEL" not in json.dumps(claude.requests)
