import json

import yaml

from tests.model.shop import SCHEMA, map_writer, old_page, parse
from tests.support.claude import message, pages_in, proposal

JOBS = "".join(
    f"<li class=job><h3>Job {n}</h3><em>${n},000</em><a href=/j/{n}>More</a></li>" for n in range(1, 8)
)
JOBS_MAP = proposal(
    "jobs",
    jobs={"selector": "//li[@class='job']", "many": True},
    jobs__title=(".//h3", "Job 1"),
    jobs__salary={"selector": ".//em", "type": "integer", "example": "$1,000"},
    jobs__link={"selector": ".//a", "attribute": "href", "example": "/j/1"},
)


def learn(lake, site, *words):
    return lake.cli("learn", *map(site.url, site.pages), "--allow-private", *words)


def test_one_call_writes_a_map_and_a_schema_that_then_need_no_model(lake, claude, site):
    claude.answers = [JOBS_MAP]
    site.pages = {"/jobs": f"<ul>{JOBS}</ul>"}
    result = learn(
        lake, site, "--query", "titles and salaries", "--selectors", "xpath", "--schema", "job", "--save"
    )
    assert result.code == 0, result.err
    assert "Model: learn: 1 call" in result.err
    assert "proved only on" in result.err
    [request] = claude.requests
    assert "titles and salaries" in request["system"]
    assert "as XPath" in request["system"]
    assert lake.run(site.url("/jobs")).code == 0
    assert lake.rows("SELECT title, salary, link FROM job ORDER BY row_index") == [
        {"title": f"Job {n}", "salary": 1000 * n, "link": site.url(f"/j/{n}")} for n in range(1, 8)
    ]
    assert len(claude.requests) == 1


def test_a_server_without_structured_output_may_answer_in_a_maps_own_words(lake, claude, site):
    fields = [{"name": "titles", "css": "h3", "all": True, "regex": None}, {"name": "pay", "xpath": "//em"}]
    claude.answers = [{"fields": [{"name": "pay"}]}, {"fields": fields}]
    site.pages = {"/jobs": f"<ul>{JOBS}</ul>"}
    assert yaml.safe_load(learn(lake, site, "--query", "pay").out)["map"]["fields"] == [
        {"name": "titles", "css": "h3", "all": True},
        {"name": "pay", "xpath": "//em"},
    ]
    assert '"pay" has no selector' in claude.requests[1]["messages"][-1]["content"]


def test_with_no_query_each_kind_of_page_gets_a_pipeline(lake, claude, site):
    claude.answers = [lambda request: JOBS_MAP if "li.job" in pages_in(request)[0] else map_writer(request)]
    site.pages = {"/p/1": old_page(1), "/p/2": old_page(2), "/jobs": f"<ul>{JOBS}</ul>"}
    result = learn(lake, site)
    assert (result.code, len(yaml.safe_load(result.out)["pipelines"]), len(claude.requests)) == (0, 2, 2)


def test_a_stored_schema_is_filled_and_faults_go_back(lake, claude, site):
    def with_another_field(request):
        written = map_writer(request)
        return written | {
            "fields": [*written["fields"], {"name": "about", "selector": "p", "example": "Good"}]
        }

    claude.answers = [with_another_field, map_writer]
    lake.write(
        "schemas/item.yaml",
        json.dumps(SCHEMA | {"properties": SCHEMA["properties"] | {"sku": {"type": "string"}}}),
    )
    site.pages = {f"/p/{n}": old_page(n) for n in range(3)}
    result = learn(lake, site, "--schema", "item")
    assert "about: the schema has no such field" in claude.requests[1]["messages"][2]["content"]
    assert "not learned: sku" in result.err
    lake.write("maps/127.0.0.1.yaml", result.out)
    assert parse(lake, old_page(9))[1][0]["record"] == {"title": "Item 9", "price": 9.5, "sku": None}


def test_a_refusal_saves_nothing(lake, claude, site):
    claude.answers = [message("", "refusal")]
    site.pages = {"/p/1": old_page(1)}
    result = learn(lake, site, "--save")
    assert (result.code, "declined" in result.err, (lake.config / "maps").exists()) == (1, True, False)


def test_examples_and_a_query_do_not_mix(lake, claude, site):
    site.pages = {"/p/1": old_page(1)}
    result = learn(lake, site, "--example", "title=Item 1", "--query", "prices")
    assert (result.code, claude.requests, site.visits) == (2, [], [])
