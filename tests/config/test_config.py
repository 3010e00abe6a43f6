import pytest

from pagelake.catalog.check import check_config
from pagelake.config.config import Config
from pagelake.config.files import read_folder
from pagelake.errors import ConfigError, PagelakeError, UsageError

MAP = b"map: {fields: [{name: title, css: h1}]}\n"
SCHEMA = b"{type: object, properties: {title: {type: string}}}"


def faults(files):
    with pytest.raises(ConfigError) as caught:
        check_config({name: text.encode() if isinstance(text, str) else text for name, text in files.items()})
    return str(caught.value).splitlines()


@pytest.mark.parametrize(
    ("file", "host"),
    [
        ("maps/shop.example.yaml", "www.shop.example"),
        ("maps/WWW.Shop.Example.YML", "shop.example"),
        ("maps/shop.example.yaml", "SHOP.example:8443"),
        ("maps/localhost:8000.yaml", "localhost"),
        ("maps/127.0.0.1_8000.yaml", "127.0.0.1"),
        ("maps/127.0.0.1.yaml", "127.0.0.1"),
        ("maps/bücher.example.yaml", "xn--bcher-kva.example"),
        ("maps/bu\u0308cher.example.yaml", "xn--bcher-kva.example"),
        ("maps/xn--bcher-kva.example.yaml", "www.bücher.example"),
    ],
)
def test_a_host_finds_its_file(file, host):
    config = Config.load({file: MAP})
    assert config.host(host).file == file
    assert config.host(f"other.{host}").file is None


def test_a_name_beats_a_wildcard_and_a_longer_wildcard_a_shorter():
    files = {
        "maps/shop.example.yaml": b'hosts: ["*.shop.example", shop.test]',
        "maps/eu.shop.example.yaml": b'hosts: "*.eu.shop.example"',
    }
    config = Config.load(files)
    wide, narrow = files
    hosts = ["a.b.shop.example", "www.shop.test", "eu.shop.example", "de.eu.shop.example", "myshop.example"]
    assert [config.host(host).file for host in hosts] == [wide, wide, narrow, narrow, None]


def test_a_host_overrides_defaults_key_by_key():
    config = Config.load(
        {"pagelake.yml": b"fetch: {rate: 5, robots: no}\ncrawl:\n", "maps/a.test.yaml": b"fetch: {rate: 1}"}
    )
    assert (config.host("a.test").fetch.rate, config.host("a.test").fetch.robots) == (1, False)
    assert config.host("b.test").fetch.rate == 5
    assert not config.host("a.test").mapped


def test_a_whole_number_passes_for_text_and_a_fraction_does_not():
    host = Config.load(
        {"maps/a.test.yaml": b"labels: [2024, 007]\nlocale: no\nfetch: {headers: {DNT: 1}}"}
    ).host("a.test")
    assert (host.labels, host.locale, host.fetch.headers) == (("2024", "007"), "no", {"DNT": "1"})
    assert "put it in quotes" in faults({"maps/a.test.yaml": "fetch: {headers: {Version: 1.10}}"})[0]


def test_a_restored_configuration_is_the_same():
    config = Config.load(
        {"pagelake.yaml": b"fetch: {rate: 5}", "maps/a.test.yaml": MAP, "schemas/item.yaml": SCHEMA}
    )
    restored = Config.restore(config.dump())
    assert restored.host("www.a.test").content == config.host("a.test").content
    assert restored.host("a.test").fetch.rate == 5
    assert restored.schema_body("item") == config.schema_body("item")
    assert restored.digest == config.digest
    with pytest.raises(PagelakeError, match="upgrade"):
        Config.restore(config.dump().replace(b'"format": 1', b'"format": 2'))


def test_the_digest_follows_data_and_not_comments():
    digests = [
        Config.load({"maps/a.test.yaml": text}).digest for text in (MAP, b"# hi\n" + MAP, MAP + b"labels: a")
    ]
    assert digests[0] == digests[1] != digests[2]


def test_only_configuration_is_read_from_a_folder(write):
    wanted = ["maps/a.test.yaml", "pagelake.yaml", "schemas/item.json"]
    strays = [
        "maps/.DS_Store",
        "maps/._a.test.yaml",
        "maps/a.test.yaml~",
        "maps/#a.test.yaml#",
        "maps/Thumbs.db",
    ]
    others = ["maps/a.test/x.expected.yaml", "lake/maps/b.test.yaml", "template.yaml", "schemas/README.md"]
    write(dict.fromkeys(wanted + strays + others, ""))
    assert list(read_folder(".")) == wanted
    with pytest.raises(UsageError, match="not a folder"):
        read_folder("missing")


def test_a_schema_is_named_by_its_name_or_else_its_file():
    files = {"schemas/a.yaml": b"name: b\nschema: " + SCHEMA, "schemas/c.schema.yaml": SCHEMA}
    assert check_config(files).schema_files == {"b": "schemas/a.yaml", "c": "schemas/c.schema.yaml"}


def test_an_unknown_key_names_file_line_place_and_nearest_key():
    text = "map:\n  fields:\n    - name: price\n      css: b\n      atribute: x\n"
    assert faults({"maps/a.test.yaml": text}) == [
        'maps/a.test.yaml:5: map.fields["price"].atribute: unknown key "atribute"; did you mean "attribute"?'
    ]


def test_every_problem_is_reported_once_with_its_line():
    host = """\
schema_id: prodct
locale: xx-YY
crawl: {follow: "a[", include: [products]}
conditions:
  - {kind: regex_patterns, params: {allow: ["("]}}
  - {kind: expression, params: {expression: "statsu == 1"}}
map:
  fields:
    - {name: a, css: "p >"}
    - {name: b, xpath: "//["}
"""
    files = {
        "maps/a.test.yaml": host,
        "maps/b.test.yaml": "schema_id: broken\n" + MAP.decode(),
        "maps/c.test.yaml": "a: [",
        "schemas/product.yaml": SCHEMA,
        "schemas/broken.yaml": "type: object\nproperties:\n  page_url: {type: string}",
        "pagelake.yaml": "jobs:\n  a:\n    schedule: daily\n    urls: a.test\n    pipelines:\n    - {}",
    }
    assert sorted(line.split(": ")[0] for line in faults(files)) == sorted(
        [f"maps/a.test.yaml:{line}" for line in (1, 2, 3, 3, 5, 6, 9, 10)]
        + ["maps/c.test.yaml:2", "schemas/broken.yaml:3", "pagelake.yaml:6"]
    )


VALIDATING = "{kind: extractor, params: {kind: host_data_map, params: {validate: true}}}"
STEP = "{kind: extractor, params: {kind: raw}}"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"maps/a.test.yaml": MAP, "maps/www.a.test.yml": MAP}, "already belongs to maps/a.test.yaml"),
        ({"maps/a.test.yaml": MAP, "maps/b.test.yaml": "hosts: [A.test]"}, ":1: hosts[0]: a.test already"),
        ({"maps/a.test.yaml": "hosts: [shop.*]"}, "not a host name"),
        ({"maps/a.test copy.yaml": MAP}, "named after the host"),
        ({"maps/a.test.yaml.txt": MAP}, "remove .txt"),
        ({"maps/a.test.yaml": "# nothing"}, "the file is empty"),
        ({"maps/a.test.yaml": b"schema_id:\n" + MAP}, "names no schema"),
        ({"maps/a.test.yaml": "schema_id:\xa0a\n# note\nlabels: a"}, ":1: a no-break space"),
        (
            {"pagelake.yaml": f"pipelines: {{steps: [{VALIDATING}]}}", "maps/a.test.yaml": MAP},
            "(in maps/a.test.yaml)",
        ),
        ({"maps/a.test.yaml": f"steps: [{STEP}]\nlocale: xx"}, ":2: locale"),
        ({"maps/a.test.yaml": "just text"}, "must be a mapping"),
        ({"pagelake.yaml": "", "pagelake.json": "{}"}, "keep one"),
        ({"pagelake.yaml": "fetch: {cookies: {id: '${env:ID}'}}"}, "would go to every host"),
        ({"pagelake.yaml": "jobs: {a: {schedule: often, urls: [a.test]}}"}, "jobs.a.schedule"),
        ({"pagelake.yaml": "jobs: {a: {schedule: daily, urls: [a b]}}"}, "not a valid URL"),
        ({"schemas/a.yaml": SCHEMA, "schemas/a.yml": SCHEMA}, "in schemas/a.yaml already"),
        ({"schemas/a.yaml": "name: a\nshema: {}"}, 'did you mean "schema"'),
        ({"maps/a.test.yaml": "fields: [{name: a, css: b}]\nfecth: {}"}, 'did you mean "fetch"'),
        ({"maps/a.test.yaml": "feilds: [{name: a, css: b}]"}, 'did you mean "fields"'),
        ({"maps/a.test.yaml": f"steps: [{STEP}]\nschema_id: a"}, "schema_id goes with a map"),
        ({"maps/a.test.yaml": f"pipelines: [{{steps: [{STEP}]}}]\n{MAP.decode()}"}, "in place of the map"),
        ({"maps/a.test.yaml": "steps: [{kind: condition, params: [{kind: expression}]}]"}, "none follows"),
        ({"maps/a.test.yaml": "steps: [{kind: extractor, params: {kind: heuristics}}]"}, "is a condition"),
        ({"maps/a.test.yaml": "steps: [{kind: markdown}]"}, "{kind: extractor, params: {kind: markdown}}"),
        ({"maps/a.test.yaml": "conditions: [{kind: heuristics}]"}, "tests nothing"),
        (
            {"maps/a.test.yaml": "conditions: [{kind: url_patterns, params: {allow: [{path: /a}]}}]"},
            '"pathname"?',
        ),
    ],
)
def test_a_wrong_configuration_names_its_cause(files, cause):
    assert cause in "\n".join(faults(files))
