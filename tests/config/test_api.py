import datetime
import subprocess
import sys

import pytest
from pydantic import BaseModel, Field, field_validator

import pagelake

URL = "https://a.test/p/1"
MAP = {
    "fields": [
        {"name": "title", "css": "h1"},
        {"name": "price", "css": "b"},
        {"name": "since", "css": "time"},
        {"name": "maker", "fields": [{"name": "name", "css": "i"}]},
    ]
}


class Maker(BaseModel):
    name: str
    brands: list[str] = Field(default_factory=lambda: ["own"])


class Product(BaseModel):
    title: str
    price: float = Field(gt=0)
    since: datetime.date | None = None
    maker: Maker | None = None
    stock: int = 7

    @field_validator("title")
    @classmethod
    def _is_no_error_page(cls, title):
        assert title != "Oops"
        return title


def test_importing_the_package_loads_nothing_else():
    code = "import sys; before = set(sys.modules); import pagelake; print(set(sys.modules) - before)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{'pagelake'}\n"


def test_a_pydantic_model_serves_as_the_schema():
    html = "<meta charset=latin1><h1>Café</h1><b>$1,299.00</b><time>2026-03-04</time><i>Acme</i>"
    assert pagelake.compile_map(MAP, Product).records(html, URL) == [
        Product(title="Café", price=1299, since=datetime.date(2026, 3, 4), maker=Maker(name="Acme"))
    ]


@pytest.mark.parametrize(
    "html", ["<h1>A</h1><b>0</b>", "<h1>A</h1>", "<h1>Oops</h1><b>1</b>", "<p>Access denied"]
)
def test_records_raises_rather_than_lose_one(html):
    with pytest.raises(pagelake.PagelakeError, match="/p/1: "):
        pagelake.compile_map(MAP, Product).records(html, URL)


def test_extract_reports_rather_than_raise():
    schema = {"type": "object", "required": ["price"], "properties": {"price": {"type": "number"}}}
    extraction = pagelake.compile_map({"fields": [MAP["fields"][1]]}, schema).extract(b"<b>ask</b>", URL)
    assert (extraction.status, extraction.rejects[0].record) == ("rejected", {"price": "ask"})


def test_a_wrong_map_or_option_is_named():
    with pytest.raises(pagelake.ConfigError, match='did you mean "css"'):
        pagelake.compile_map({"fields": [{"name": "a", "ccs": "b"}]})
    with pytest.raises(pagelake.ConfigError, match='did you mean "depth"'):
        pagelake.run([], dept=1)


def test_a_folder_treats_each_page_as_its_host_says(write):
    write({"maps/a.test.yaml": "schema_id: item\nfields: [{name: price, css: b}]"})
    write({"schemas/item.yaml": "{type: object, properties: {price: {type: number}}}"})
    assert pagelake.load_config().records("<b>$2</b>", URL) == [{"price": 2}]
    assert not pagelake.load_config().extract("<b>$2</b>", "b.test").mapped
    assert pagelake.compile_map("maps/a.test.yaml", config=".").records("<b>3</b>", "b.test") == [
        {"price": 3}
    ]
