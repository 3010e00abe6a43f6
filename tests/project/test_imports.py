import ast
import subprocess
import sys

from tests.support.docs import ROOT

PACKAGE = ROOT / "layers/core/pagelake"
LAYERS = [
    "errors urls ports secrets tuning isolation html css xpath xml_markup cel regexes url_patterns"
    " placeholders",
    "config schema",
    "extraction raw learn",
    "intake frontier fetch render extract model catalog tables maintain",
    "operations",
    "local aws",
    "deployment api demo cli __init__ __main__",
]
LAYER_OF = {name: number for number, names in enumerate(LAYERS) for name in names.split()}
ONLY_IN = {
    "turbohtml": {"html"},
    "boto3": {"aws"},
    "botocore": {"aws"},
    "duckdb": {"local"},
    "sqlite3": {"local"},
    "aiohttp": {"fetch", "render"},
    "playwright": {"render", "aws"},
    "anthropic": {"model"},
}


def imports():
    """(file, its part of the package, the dotted name imported)"""
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path.name, part, (prefix + alias.name).split(".")) for alias in node.names)


def test_imports_point_inward():
    own = [(file, part, name[1]) for file, part, name in imports() if name[0] == "pagelake" and name[1:]]
    assert len(own) > 500
    assert [each for each in own if LAYER_OF[each[2]] > LAYER_OF[each[1]]] == []
    assert [each for each in own if set(each[1:]) == {"local", "aws"}] == []


def test_each_library_stays_behind_its_own_part():
    assert [(file, name) for file, part, name in imports() if part not in ONLY_IN.get(name[0], {part})] == []


def test_extraction_knows_no_ports():
    pure = {"extraction", "learn", "schema", "config"}
    assert [
        file for file, part, name in imports() if part in pure and name[:2] == ["pagelake", "ports"]
    ] == []


def test_fetching_loads_neither_extraction_nor_arrow():
    code = "import sys, pagelake.fetch.worker, pagelake.intake.stage; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"pyarrow", "playwright", "pagelake.extraction", "jsonschema_rs"} & set(loaded)
