"""A secret that a job will need is missed before any request."""

import pytest

from tests.support.lake import page
from tests.support.site import Reply, Site

UNSET = "the environment variable NO_SUCH is not set"
HOST = "maps/127.0.0.1.yaml"
KEY = "model: {api_key: '${env:NO_SUCH}', base_url: 'http://127.0.0.1:9'}\n"
DESCRIBED = "pipelines: [{steps: [{kind: extractor, params: {kind: markdown, params: {describe: claude}}}]}]"


@pytest.fixture
def site():
    with Site({"/": page("Tea")}) as site:
        yield site


@pytest.mark.parametrize(
    ("file", "text", "place"),
    [
        (HOST, "fetch: {headers: {X-Key: 'a ${env:NO_SUCH}'}}", "X-Key"),
        (HOST, "fetch: {cookies: {session: '${env:NO_SUCH}'}}", "cookies.session"),
        ("pagelake.yaml", "fetch: {proxy: 'http://me:${env:NO_SUCH}@127.0.0.1:9'}", "fetch.proxy"),
        ("pagelake.yaml", KEY + DESCRIBED, "model.api_key"),
    ],
)
def test_a_missing_secret_is_a_wrong_configuration(lake, site, file, text, place):
    lake.write(file, text).write("urls.txt", site.url())
    for words in ([site.url()], ["--urls", lake.config / "urls.txt"]):
        result = lake.run(*words)
        assert result.code == 2 and all(part in result.err for part in (file, place, UNSET))
    assert site.visits == [] and "no job yet" in lake.cli("status").err
    checked = lake.cli("check")
    assert checked.code == 0 and UNSET in checked.err


@pytest.mark.parametrize("command", ["parse", "markdown"])
def test_so_it_is_without_a_lake(lake, site, command):
    lake.write(HOST, "fetch: {allow_private: true, cookies: {session: '${env:NO_SUCH}'}}")
    result = lake.cli(command, site.url())
    assert (result.code, UNSET in result.err, site.visits) == (2, True, [])


def test_retry_keeps_the_failures_as_they_are(lake, site, monkeypatch):
    site.pages["/"] = Reply("No", 400)
    lake.write(HOST, "fetch: {cookies: {session: '${env:NO_SUCH}'}}")
    monkeypatch.setenv("NO_SUCH", "for now")
    lake.run(site.url())
    monkeypatch.delenv("NO_SUCH")
    assert lake.cli("retry", "--allow-private").code == 2
    assert lake.column("SELECT http_status FROM pages") == [400]


def test_the_secrets_of_other_hosts_and_of_an_unused_model_are_not_needed(lake, site):
    lake.map_titles().write("maps/other.example.yaml", "fetch: {cookies: {session: '${env:NO_SUCH}'}}")
    assert lake.write("pagelake.yaml", KEY + DESCRIBED).run(site.url()).code == 0


@pytest.mark.parametrize("reference", ["${TOKEN}", "${env:}", "${env: TOKEN}", "${evn:TOKEN}", "${env:TOKEN"])
def test_a_reference_that_could_never_be_read_is_refused(lake, reference):
    result = lake.write(HOST, f"fetch: {{headers: {{Authorization: 'Bearer {reference}'}}}}").cli("check")
    assert result.code == 2 and "as ${env:NAME}" in result.err
