import os
import ssl

import pytest
import trustme

from tests.support.lake import page
from tests.support.site import Reply, Site

SCRIPTED = '<div id="root"></div><script>root.innerHTML = `<h1>Over ${location.protocol}</h1>`</script>'


@pytest.fixture
def certified(tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    return context, {**os.environ, "SSL_CERT_FILE": str(tmp_path / "authority.pem"), "TOKEN": "a-long-secret"}


def test_an_unknown_certificate_is_refused(fetching, certified):
    with Site({"*": page("A")}, tls=certified[0]) as site:
        (capture,) = fetching.run([site.url()]).values()
    assert "the TLS certificate was refused" in capture.reason and site.visits == []


def test_https_pages_are_fetched_and_rendered_and_their_secret_stays_on_tls(lake, certified):
    context, environment = certified
    lake.map_titles(extra="fetch: {rate: 0, allow_private: true, headers: {X-Key: '${env:TOKEN}'}}")
    with (
        Site({"*": page("Plain")}) as plain,
        Site({"/": page("Static"), "/app": SCRIPTED}, tls=context) as site,
    ):
        site.pages["/down"] = Reply("", 302, {"Location": plain.url()})
        process = lake.spawn("run", *map(site.url, ["/", "/app", "/down"]), env=environment)
        told = process.communicate()[1]
    assert process.returncode == 0, told
    assert lake.titles() == ["Over https:", "Plain", "Static"]
    assert all("x-key" in visit.headers for visit in site.visits)
    assert not any("x-key" in visit.headers for visit in plain.visits)
