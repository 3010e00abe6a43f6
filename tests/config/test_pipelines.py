import pytest

from pagelake.catalog.check import check_config
from pagelake.config.config import Config
from pagelake.extraction import raw_page
from pagelake.extraction.engine import Engine
from pagelake.extraction.outcome import NeedsModelError, Question
from pagelake.extraction.page import Page

HTML = b"<title>T</title><main><h1>Lamp</h1><p class=price>$5</p><li>1</li><li>x</li></main>"
SCHEMA = "{type: object, required: [price], properties: {price: {type: number}, size: {type: integer}}}"
MAP = "map: {fields: [{name: price, css: .price}]}"
PRODUCTS = "[{kind: url_patterns, params: {allow: [/p/*]}}]"


def step(kind, **params):
    return {"kind": "extractor", "params": {"kind": kind, "params": params}}


def only(*patterns):
    return {"kind": "condition", "params": [{"kind": "url_patterns", "params": {"allow": patterns}}]}


def engine(host=None, settings=None):
    files = {"maps/a.test.yaml": host, "pagelake.yaml": settings, "schemas/item.yaml": SCHEMA}
    checked = check_config({name: text.encode() for name, text in files.items() if text})
    return Engine(Config.restore(checked.dump()))


def page(url="https://a.test/p/1", body=HTML, **more):
    return Page(url, body, **more)


def tables(extraction):
    return [row.schema or row.extractor for row in extraction.rows]


def test_a_map_gives_checked_rows():
    extraction = engine(f"schema_id: item\n{MAP}").extract(page())
    assert (extraction.status, extraction.reason, extraction.mapped) == ("ok", None, True)
    assert [(row.schema, row.record) for row in extraction.rows] == [("item", {"price": 5, "size": None})]


@pytest.mark.parametrize("host", [None, "fetch: {rate: 1}"])
def test_a_host_without_a_map_yields_a_document(host):
    extraction = engine(host).extract(page())
    assert (tables(extraction), extraction.mapped) == (["documents"], False)


def test_default_pipelines_serve_hosts_without_a_map():
    run = engine(MAP, "pipelines: [{steps: [{kind: extractor, params: {kind: raw}}]}]").extract
    assert tables(run(page())) == ["data_map"]
    assert tables(run(page("https://b.test/"))) == ["raw"]
    assert run(page("https://b.test/")).mapped


def test_default_pipelines_can_run_each_hosts_map():
    steps = "[{kind: extractor, params: {kind: host_data_map, params: {validate: true}}}, "
    steps += "{kind: extractor, params: {kind: markdown}}]"
    run = engine(f"schema_id: item\n{MAP}", f"pipelines: [{{steps: {steps}}}]").extract
    assert tables(run(page())) == ["item", "documents"]
    assert "b.test has no stored map" in run(page("https://b.test/")).reason


def test_default_pipelines_keep_a_hosts_schema_without_being_told_to():
    defaults = "pipelines: [{steps: [{kind: extractor, params: {kind: host_data_map}}]}]"
    assert tables(engine(f"schema_id: item\n{MAP}", defaults).extract(page())) == ["item"]
    assert tables(engine(MAP, defaults).extract(page())) == ["host_data_map"]


def test_a_jobs_pipelines_replace_the_hosts_but_its_map_keeps_its_conditions():
    run = engine(f"conditions: {PRODUCTS}\n{MAP}").extract
    about = page("https://a.test/about")
    assert run(about).status == "skipped"
    assert tables(run(about, pipelines=[{"steps": [step("raw")]}])) == ["raw"]
    assert run(about, pipelines=[{"steps": [step("host_data_map")]}]).status == "skipped"
    assert tables(run(page(), pipelines=[{"steps": [step("host_data_map")]}])) == ["host_data_map"]


def test_a_jobs_bad_pipelines_fail_the_page_with_the_cause():
    extraction = engine().extract(page(), pipelines=[{"steps": [step("markdwn")]}])
    assert extraction.status == "failed" and 'did you mean "markdown"' in extraction.reason


def test_every_pipeline_whose_conditions_pass_runs():
    pipelines = [
        {"name": "products", "steps": [only("/p/*"), step("raw")]},
        {"name": "text", "steps": [only("/p/*", "/blog/*"), step("markdown"), step("chunks")]},
    ]
    run = Engine.from_file("f", {"pipelines": pipelines}).extract
    assert tables(run(page())) == ["raw", "documents", "chunks"]
    assert tables(run(page("https://b.test/blog/1"))) == ["documents", "chunks"]
    skipped = run(page("https://b.test/"))
    assert skipped.status == "skipped"
    assert all(
        f'pipeline "{name}": condition url_patterns' in skipped.reason for name in ("products", "text")
    )


def test_a_step_feeds_the_next():
    steps = [step("markdown", content_xpath="//h1"), step("raw"), step("chunks")]
    chunk = Engine.from_file("f", {"steps": steps}).extract(page()).rows[-1].record
    assert "Lamp" in chunk["text"] and "$5" not in chunk["text"]


def test_a_later_condition_keeps_the_rows_before_it():
    run = Engine.from_file("f", {"steps": [step("raw"), only("/none"), step("markdown")]}).extract
    assert (run(page()).status, tables(run(page()))) == ("ok", ["raw"])


def test_status_and_reason_tell_of_rejects_and_of_nothing_found():
    rows = "schema_id: item\nrows: l\nmap: {fields: [{name: l, root: li, fields: [{name: price, xpath: .}]}]}"
    run = engine(rows).extract
    some, none, empty = (run(page(body=body)) for body in (HTML, b"<li>x", b"<p>"))
    assert (some.status, len(some.rows)) == ("ok", 1) and some.reason.startswith("1 record rejected: price")
    assert none.status == "rejected" and none.reason.startswith("price")
    assert (empty.status, empty.lacks_fields) == ("rejected", True) and empty.reason.startswith(
        "price: required"
    )


def test_a_page_that_a_map_does_not_recognise_proves_no_removal():
    blocked = page(body=b"<p>Access denied")
    alone = engine(MAP).extract(blocked)
    assert (alone.status, alone.unrecognised) == ("ok", [None]) and "matched nothing" in alone.reason
    pipelines = [{"steps": [step("host_data_map", validate=True), step("markdown")]}]
    beside = engine(f"schema_id: item\n{MAP}").extract(blocked, pipelines=pipelines)
    assert (tables(beside), beside.rejects, beside.unrecognised) == (["documents"], [], ["item"])


def test_a_pipelines_locale_outranks_the_hosts():
    params = "{kind: data_map, params: {schema_id: item, map: {fields: [{name: price, css: p}]}}}"
    steps = f"steps: [{{kind: extractor, params: {params}}}]"
    run = engine(f"locale: de-DE\npipelines: [{{{steps}}}, {{locale: en-US, {steps}}}]").extract
    assert [row.record["price"] for row in run(page(body=b"<p>1.299")).rows] == [1299, 1.299]


def test_an_extractors_exception_fails_the_whole_page(monkeypatch):
    monkeypatch.setattr(raw_page.RawPage, "extract", lambda *_: {}["\ud800"])
    pipelines = [{"steps": [step("markdown")]}, {"steps": [step("raw")]}]
    extraction = engine().extract(page(), pipelines=pipelines)
    assert (extraction.status, extraction.rows) == ("failed", [])
    assert b"KeyError" in extraction.reason.encode()


def test_all_pipelines_questions_are_gathered_in_one_pass(monkeypatch):
    def ask(*_):
        raise NeedsModelError(Question("llm", {}))

    monkeypatch.setattr(raw_page.RawPage, "extract", ask)
    assert len(engine().extract(page(), pipelines=[{"steps": [step("raw")]}] * 2).questions) == 2


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        (b"<P>a &amp;\r\n b", "text/html", "<P>a &amp;\r\n b"),
        ("<meta charset=shift_jis>日本".encode("shift_jis"), "text/html", "<meta charset=shift_jis>日本"),
        (b"\x80", "text/html; charset=iso-8859-1", "€"),
        ('{"a": "é"}'.encode(), "application/json", '{"a": "é"}'),
    ],
)
def test_raw_keeps_the_source(body, content_type, text):
    extraction = Engine.from_file("f", {"steps": [step("raw")]}).extract(
        page(body=body, content_type=content_type)
    )
    assert extraction.rows[0].record == {"content": text, "content_type": content_type}


def test_a_host_is_compiled_once_for_all_its_names():
    compiled = engine(f'hosts: ["*.a.test"]\n{MAP}')
    assert compiled.plan("a.test") is compiled.plan("x.a.test") is not compiled.plan("b.test")


def test_required_selectors_and_schemas():
    compiled = engine("schema_id: item\nmap: {fields: [{name: price, css: .price}, {name: size, css: i}]}")
    assert compiled.required_selectors("a.test") == [".price"]
    assert compiled.required_selectors("b.test") == []
    assert {"item", "documents", "chunks", "schema_org_product"} <= compiled.schemas().keys()


@pytest.mark.parametrize(
    "text",
    [
        "fields: [{name: t, css: h1}]",
        "map: {fields: [{name: t, css: h1}]}",
        "steps: [STEP]",
        "pipelines: [{steps: [STEP]}]",
        "config: {pipelines: [{steps: [STEP]}]}",
        "- steps: [STEP]",
        '{"name": "x", "baseSelector": "main", "fields": [{"name": "t", "selector": "h1", "type": "text"}]}',
    ],
)
def test_every_form_of_file_gives_the_same_record(text):
    text = text.replace(
        "STEP", "{kind: extractor, params: {kind: data_map, params: {map: {fields: [{name: t, css: h1}]}}}}"
    )
    for each in (Engine.from_file("f.yaml", text.encode()), engine(text)):
        assert [row.record for row in each.extract(page()).rows] == [{"t": "Lamp"}]
