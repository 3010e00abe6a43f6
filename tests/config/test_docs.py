import asyncio
import re
import shlex
from pathlib import Path

import pytest

import pagelake
from pagelake.config.documents import load_document
from pagelake.url_patterns import UrlPatterns
from tests.support.docs import ROOT, code_blocks
from tests.support.site import Site

LAMP = (Path(pagelake.__file__).parent / "cli/starter/maps/shop.example/lamp.html").read_text()


def test_the_configuration_examples_form_a_working_folder(cli, write):
    blocks = code_blocks("docs/configuration.md", "yaml")
    write(
        {block.splitlines()[0].removeprefix("# "): block for block in blocks}
        | {"maps/shop.example/lamp.html": LAMP}
    )
    *parses, check = (
        cli(*shlex.split(line)[1:])
        for line in code_blocks("docs/configuration.md", "console")[0].splitlines()
    )
    assert [ran.lines[0]["record"] for ran in parses] == [{"title": "Brass desk lamp", "price": 1299}] * 2
    assert check == (0, "ok: 2 host files, 1 schema, 1 saved page\n", "")


@pytest.mark.parametrize("block", code_blocks("docs/conditions.md", "yaml"))
def test_each_condition_example_passes_a_product_page(block):
    data = load_document("example", block.encode()).data | {"fields": [{"name": "title", "css": "h1"}]}
    assert pagelake.compile_map(data).records(LAMP, "https://shop.example/products/1") == [
        {"title": "Brass desk lamp"}
    ]


def test_the_table_of_url_patterns_is_true():
    rows = re.findall(
        r"^\| `(.*)` \| `(http.*)` \| `(http.*)` \|$", (ROOT / "docs/conditions.md").read_text(), re.MULTILINE
    )
    assert rows
    for pattern, matching, other in rows:
        assert UrlPatterns([pattern]).matches(matching) and not UrlPatterns([pattern]).matches(other), pattern


async def as_a_notebook_does(origin):
    for block in code_blocks("docs/python.md", "python"):
        exec(block.replace("https://shop.example", origin), {})


def test_the_python_examples_run(cli):
    cli("init")
    host_file = Path("maps/shop.example.yaml")
    host_file.write_text(host_file.read_text() + "hosts: [127.0.0.1]\nfetch: {allow_private: true}\n")
    with Site({"/products/lamp": LAMP}) as site:
        asyncio.run(as_a_notebook_does(site.origin))
    assert site.paths == ["/products/lamp"]
