import io
import json
import sys
from pathlib import Path

import jsonschema
import pytest

from pagelake.catalog.check import check_config
from pagelake.catalog.format_schemas import schema_files
from pagelake.config.files import load_file, read_folder
from tests.support.docs import ROOT

EXPECTED = Path("maps/shop.example/lamp.expected.yaml")


@pytest.fixture
def starter(cli):
    assert cli("init").code == 0


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def test_the_starter_folder_passes_check(cli, write):
    write({"new/urls.txt": "mine"})
    assert cli("init", "new").code == 0
    assert cli("check", "--config", "new") == (0, "ok: 1 host file, 1 schema, 1 saved page\n", "")
    assert Path("new/urls.txt").read_text() == "mine"


def test_init_leaves_a_configuration_alone(cli, write):
    write({"pagelake.yml": "fetch: {rate: 1}"})
    assert "exists already" in cli("init").err
    assert [path.name for path in Path().iterdir()] == ["pagelake.yml"]


def test_check_refuses_a_folder_with_nothing_to_check(cli, write):
    write({"map/a.test.yaml": "fields: []"})
    ran = cli("check")
    assert ran.code == 2 and "map/a.test.yaml: not read" in ran.err


@pytest.mark.parametrize(
    ("path", "old", "new", "code", "message"),
    [
        (
            "maps/shop.example.yaml",
            '"#price"',
            '"#price["',
            2,
            'maps/shop.example.yaml:20: map.fields["price"]',
        ),
        ("maps/shop.example.yaml", "img.hero", "img.x", 1, f'{EXPECTED}:8: record.image: expected "https'),
        ("maps/shop.example.yaml", '"#price"', '"#cost"', 1, "expected status ok, got rejected (price"),
        (EXPECTED, "Cloth cord", "Cord", 1, 'record.features[1]: expected "Cord", got "Cloth cord"'),
        (EXPECTED, "sku:", "code:", 1, "no such field"),
        (EXPECTED, "url: https://shop", "url: https://other", 1, "no map applies"),
        (EXPECTED, "record:", "recrod:", 1, 'did you mean "record"'),
    ],
)
def test_check_finds_the_fault(cli, starter, path, old, new, code, message):
    edit(path, old, new)
    ran = cli("check")
    assert ran.code == code and message in ran.err


def test_a_saved_page_and_its_expectation_need_each_other(cli, starter):
    Path("maps/shop.example/lamp.html").rename("maps/shop.example/desk.html")
    ran = cli("check")
    assert ran.code == 1 and "add desk.expected.yaml" in ran.err and "its page is missing" in ran.err


@pytest.mark.parametrize("form", ["{}", '{{ "data": {} }}', "[{}]"])
def test_validate_takes_a_record_bare_or_wrapped(cli, starter, monkeypatch, form):
    text = form.format('{"title": "Example", "price": "9.99"}')
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    ran = cli("validate", "product", "-f", "-")
    assert (ran.code, ran.lines[0]["valid"], ran.lines[0]["record"]["price"]) == (0, True, 9.99)


def test_validate_says_what_is_wrong(cli, starter, write):
    write({"r.yaml": "title: A\nprice: '1.299'", "text.yaml": "hello"})
    ran = cli("validate", "schemas/product.yaml", "-f", "r.yaml")
    assert (ran.code, ran.lines[0]["status"]) == (1, "rejected") and "price" in ran.lines[0]["errors"][0]
    assert cli("validate", "product", "-f", "r.yaml", "--locale", "de-DE").lines[0]["record"]["price"] == 1299
    assert 'did you mean "product"' in cli("validate", "prodcut", "-f", "r.yaml").err
    assert cli("validate", "product", "-f", "text.yaml").code == 2


def test_a_field_called_data_is_no_envelope(cli, write):
    schema = "{type: object, properties: {data: {type: object, properties: {a: {type: integer}}}}}"
    write({"schemas/s.yaml": schema, "r.json": '[{"data": {"a": 1}}, {"data": {"data": {"a": 1}}}]'})
    assert [line["record"] for line in cli("validate", "s", "-f", "r.json").lines] == [{"data": {"a": 1}}] * 2


def test_the_published_format_schemas_are_current():
    published = {path.name: path.read_text(encoding="utf-8") for path in ROOT.glob("schemas/*.schema.json")}
    assert published == schema_files(), "run: python -m pagelake.catalog.format_schemas schemas"


def test_an_editor_accepts_the_starter_and_marks_a_typo(starter):
    for path in Path().rglob("*.yaml"):
        schema = json.loads((path.parent / path.read_text().splitlines()[0].partition("=")[2]).read_text())
        jsonschema.validate(load_file(path).data, schema)
    host = jsonschema.Draft202012Validator(json.loads(schema_files()["host.schema.json"]))
    for key, valid in (("skip_tags", True), ("skiptags", False)):
        step = {"kind": "extractor", "params": {"kind": "markdown", "params": {key: ["nav"]}}}
        assert host.is_valid({"steps": [step]}) is valid


def test_the_example_schemas_pass_and_the_formats_are_no_tables():
    examples = {f"schemas/{path.name}": path.read_bytes() for path in ROOT.glob("schemas/examples/*")}
    assert sorted(check_config(read_folder(ROOT) | examples).schema_files) == [
        "article",
        "job_posting",
        "product",
    ]


def test_check_warns_of_a_map_field_that_its_schema_lacks(write, cli):
    write(
        {
            "schemas/item.yaml": "properties: {price: {type: number}, cost: {type: number, x-from: raw}}",
            "maps/a.test.yaml": """
                schema_id: item
                map:
                  rows: items
                  fields:
                    - {name: raw, css: i}
                    - {name: items, root: li, fields: [{name: prize, css: b}]}
            """,
        }
    )
    ran = cli("check")
    assert ran.code == 0
    assert ran.err == 'maps/a.test.yaml: schema item: unknown field "prize"; did you mean "price"?\n'


def test_an_expected_accent_may_be_composed_either_way(write, cli):
    write(
        {
            "maps/a.test.yaml": "fields: [{name: title, css: h1}]",
            "maps/a.test/p.html": "<h1>Caf\xe9</h1>",
            "maps/a.test/p.expected.yaml": "{url: 'https://a.test/', record: {title: Cafe\u0301}}",
        }
    )
    assert cli("check").code == 0


def test_check_names_the_keywords_of_other_tools(cli, write):
    write({"schemas/a.yaml": "properties: {b: {type: string, x-order: 1, x-go-name: B, x-nullable: true}}"})
    ran = cli("check")
    assert ran.code == 0 and "without effect: x-go-name, x-nullable, x-order" in ran.err


def test_check_foresees_a_change_that_the_lakes_table_cannot_follow(cli, starter):
    assert (
        cli("import", "maps/shop.example/lamp.html", "--base-url", "https://shop.example/products/").code == 0
    )
    edit("schemas/product.yaml", "type: number", "type: integer")
    ran = cli("check")
    assert ran.code == 2 and ran.err == cli("reprocess").err and "from number to integer" in ran.err
    assert cli("check", "--lake", "elsewhere").code == 0 and not Path("elsewhere").exists()
