import gzip
import socket

import pytest
from aiohttp.abc import AbstractResolver

from pagelake.fetch.guard import AddressGuard, is_public
from pagelake.fetch.http import HttpFetcher
from tests.support.lake import page
from tests.support.site import Reply, Site

SECRET = "s3cr3t-token"


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 0.0.0.0 "
    "224.0.0.1 255.255.255.255 192.0.0.9 "
    "::1 :: fe80::1%eth0 fd00:ec2::254 fec0::1 ff02::1 "
    "::ffff:10.0.0.1 64:ff9b::a00:1 2002:7f00:1:: ::127.0.0.1".split(),
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize(
    "address", ["93.184.216.34", "2606:2800:220:1::1", "::ffff:8.8.8.8", "64:ff9b::808:808"]
)
def test_public_addresses(address):
    assert is_public(address)


def test_loopback_is_refused_by_default_however_it_is_spelled(fetching):
    with Site({"*": page("A")}) as site:
        port = site.origin.rpartition(":")[2]
        hosts = ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]
        captures = fetching.run([f"http://{host}:{port}/{n}" for n, host in enumerate(hosts)], worker={})
    assert ["private address" in capture.reason for capture in captures.values()] == [True] * len(hosts)
    assert site.visits == []


def test_redirects_cannot_lead_to_a_refused_address(fetching):
    fetching.configure({"maps/127.0.0.1.yaml": "fetch: {allow_private: true}"})
    with (
        Site({"*": page("Inside")}, "127.0.0.2") as inner,
        Site({"/": Reply("", 302, {"Location": inner.url()})}) as site,
    ):
        assert "private address" in fetching.run([site.url()], worker={})[inner.url()].reason
        site.pages["/robots.txt"] = site.pages["/"]
        assert "private address" in fetching.run([site.url()], worker={})[site.url()].reason
    assert inner.visits == []


class Loopback(AbstractResolver):
    async def resolve(self, host, port=0, family=socket.AF_INET):
        return [
            {
                "hostname": host,
                "host": "127.0.0.1",
                "port": port,
                "family": socket.AF_INET,
                "proto": 0,
                "flags": 0,
            }
        ]

    async def close(self):
        pass


def test_a_name_is_judged_by_the_address_it_resolves_to(fetching):
    with Site({"*": page("A")}) as site:
        names = [site.url().replace("127.0.0.1", name) for name in ("allowed.test", "other.test")]
        http = HttpFetcher(AddressGuard(lambda host: host == "allowed.test"), Loopback())
        captures = fetching.run(names, worker={"http": http})
    assert [captures[name].outcome for name in names] == ["fetched", "failed"]
    assert {visit.headers["host"].partition(":")[0] for visit in site.visits} == {"allowed.test"}


def test_a_secret_reaches_its_host_and_no_other_place(lake, monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)
    lake.map_titles(extra="fetch: {headers: {X-Key: '${env:TOKEN}'}, cookies: {id: '${env:TOKEN}'}}")
    with (
        Site({"*": page("Other host")}, "127.0.0.2") as other,
        Site({"*": page("Other port")}) as port,
        Site() as site,
    ):
        site.pages |= {
            "/": page("Home", other.url("/linked"), port.url("/linked"), "/away", "/aside", "/echo"),
            "/away": Reply("", 302, {"Location": other.url(f"/?key={SECRET}")}),
            "/aside": Reply("", 302, {"Location": port.url()}),
            "/echo": lambda request: Reply(
                page(request.headers["X-Key"]), 200, {"Set-Cookie": f"id={SECRET}"}
            ),
        }
        result = lake.run(site.url(), "--depth", 1, "--allow-external")
    assert {(visit.headers["x-key"], visit.headers["cookie"]) for visit in site.visits} == {
        (SECRET, f"id={SECRET}")
    }
    assert len(other.paths) == len(port.paths) == 2
    assert SECRET not in repr(other.visits + port.visits) + result.err
    for path in (path for path in lake.path.rglob("*") if path.is_file()):
        data = path.read_bytes()
        assert SECRET.encode() not in (gzip.decompress(data) if path.suffix == ".gz" else data), path
    assert "[secret]" in lake.titles()


def test_a_missing_secret_fails_the_urls_by_name(fetching):
    fetching.configure({"maps/127.0.0.1.yaml": "fetch: {headers: {Authorization: 'Bearer ${env:NO_SUCH}'}}"})
    with Site() as site:
        (capture,) = fetching.run([site.url()]).values()
    assert (capture.reason, site.visits) == ("the environment variable NO_SUCH is not set", [])


def test_a_hosts_proxy_carries_its_requests(fetching, monkeypatch):
    monkeypatch.setenv("PASSWORD", "p@ss/word")
    with Site({"*": page("Through the proxy")}) as proxy, Site(host="127.0.0.2") as site:
        address = proxy.origin.replace("//", "//me:${env:PASSWORD}@")
        fetching.configure({"maps/127.0.0.2.yaml": f"fetch: {{proxy: '{address}'}}"})
        assert "private address" in fetching.run([site.url("/a")], worker={})[site.url("/a")].reason
        assert b"Through the proxy" in fetching.run([site.url("/a")])[site.url("/a")].body
    assert (proxy.paths, site.visits) == ([site.url("/robots.txt"), site.url("/a")], [])
    assert proxy.visits[0].headers["proxy-authorization"] == "Basic bWU6cEBzcy93b3Jk"
