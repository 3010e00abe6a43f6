import random
import signal
import threading
import time

import pytest

from pagelake.errors import UsageError
from pagelake.frontier.jobs import cancel_job, recent_jobs
from pagelake.local.laptop import Laptop, local_ports
from pagelake.operations.summary import summarise
from tests.support.lake import Lake, page
from tests.support.site import Reply, Site

FAST = ["--allow-private", "--rate", 0]


def wait_until(condition):
    while not condition():
        time.sleep(0.005)


def test_a_list_gives_rows_context_and_a_summary_of_what_failed(lake, tmp_path):
    lake.write(
        "schemas/item.yaml",
        "{type: object, required: [title], properties: {title: {type: string}, aisle: {type: integer}}}",
    )
    lake.write(
        "maps/127.0.0.1.yaml",
        "schema_id: item\nmap: {fields: [{name: title, css: h1}, {name: aisle, context: aisle}]}",
    )
    with Site({"/a": page("Tea"), "/b": page("Jam"), "/c": page("Oil")}) as site:
        lines = [
            "Stock list",
            "URL;Aisle ",
            *(f"{site.url(f'/{name}')[7:]};{n}" for n, name in enumerate("abcad")),
            "oops;9",
        ]
        (tmp_path / "list.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
        result = lake.run("--urls", tmp_path / "list.csv")
    assert lake.rows("SELECT title, aisle FROM item ORDER BY 2") == [
        {"title": t, "aisle": n} for n, t in enumerate(["Tea", "Jam", "Oil"])
    ]
    assert lake.outcomes(site.origin)["oops"] == ("failed", "not a valid URL (line 8)")
    assert (result.code, result.out) == (0, "")
    for told in ("5 pages (3 ok, 2 failed), 3 rows", "HTTP 404", "not a valid URL", "taken for a title"):
        assert told in result.err


def test_exit_codes_tell_an_unhealthy_host_from_a_wrong_call(lake, tmp_path):
    (tmp_path / "empty.txt").write_text("# nothing\n")
    with Site({"/": page("Home")}) as site:
        refused, unmapped = lake.cli("run", site.url()), lake.run(site.url())
    assert refused.code == 1 and "--allow-private" in refused.err
    assert unmapped.code == 0 and "unmapped" in unmapped.err and "127.0.0.1" in unmapped.err
    for words, cause in [
        ([], "no URLs"),
        (["--urls", tmp_path / "none.txt"], "cannot read"),
        (["--urls", tmp_path / "empty.txt"], "holds no URLs"),
        (["urls.txt"], "--urls urls.txt"),
        ([site.url(), "--depth", -1], "--depth"),
        ([site.url(), "--include", "products"], "start it with /"),
        (["--job", "daily"], 'no job "daily"'),
    ]:
        result = lake.run(*words)
        assert result.code == 2 and cause in result.err, result.err
    with pytest.raises(UsageError, match="is a file"):
        Laptop(tmp_path, tmp_path / "empty.txt", create=True)


def test_the_summary_counts_the_pages_whose_reasons_it_has_no_room_for(lake):
    with Site({f"/{status}": Reply("", status) for status in range(430, 445)}) as site:
        lake.run(*map(site.url, site.pages))
    laptop = Laptop(lake.config, lake.path)
    summary = summarise(laptop, next(iter(recent_jobs(laptop.ports.state))).id)
    assert (len(summary.reasons), summary.other_reasons) == (12, 3)


def test_a_job_declared_in_the_settings_runs_by_name(lake):
    with Site({"/": page("Home", "/a"), "/a": page("A")}) as site:
        lake.map_titles().write(
            "pagelake.yaml", f"jobs: {{daily: {{schedule: daily, urls: ['{site.url()}'], depth: 1}}}}"
        )
        assert lake.run("--job", "daily").code == 0
    assert lake.column("SELECT job_name FROM pages") == ["daily"] * 2


def tree(size, pause=0):
    def answer(request):
        number = int(request.path[1:])
        time.sleep(pause)
        links = [f"/{child}" for child in range(4 * number + 1, min(4 * number + 5, size))]
        return (
            Reply("", 404)
            if number % 50 == 49 and not links
            else page(f"{number:05}", *links) + " " * 400_000
        )

    return {"/robots.txt": "", "*": answer}


def test_ten_kills_change_no_row(lake, tmp_path):
    tables = (
        "SELECT title, page_url FROM item_history UNION ALL SELECT status, page_url FROM pages ORDER BY ALL"
    )
    rng, clean = random.Random(7), Lake(tmp_path / "clean").map_titles()
    with Site(tree(700)) as site:
        words = ["run", site.url("/0"), "--crawl", "--concurrency", 4, *FAST]
        clean.cli(*words)
        for _ in range(10):
            site.visits.clear()
            process, wanted = lake.map_titles().spawn(*words), rng.randrange(1, 130)
            wait_until(lambda: len(site.visits) >= wanted or process.poll() is not None)  # noqa: B023
            process.kill()
            assert process.wait() == -signal.SIGKILL
        assert "Resuming" in lake.cli(*words).err
    assert lake.rows(tables) == clean.rows(tables)
    assert len(lake.titles()) > 680


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_says_how_to_resume_and_keeps_its_pages(lake, sent):
    released = threading.Event()
    with Site({"/0": page("0"), "/1": lambda _: released.wait(60) and page("1")}) as site:
        words = ["run", site.url("/0"), site.url("/1"), *FAST]
        process = lake.map_titles().spawn(*words)
        wait_until(lambda: "/1" in site.paths)
        process.send_signal(sent)
        assert "Run the same command to resume" in process.communicate()[1]
        assert process.returncode == 1
        released.set()
        assert lake.cli(*words).code == 0
        assert site.paths == ["/0", "/1", "/1"]
        lake.cli(*words)
    assert lake.column("SELECT count(*) FROM item_history GROUP BY job_id") == [2, 2]


@pytest.mark.parametrize(("command", "code"), [("run https://shop.example/", 1), ("check", 130)])
def test_ctrl_c_before_there_is_a_job_is_said_too(lake, monkeypatch, command, code):
    monkeypatch.setattr("pagelake.config.config.Config.load", lambda *_: signal.raise_signal(signal.SIGINT))
    result = lake.map_titles().cli(*command.split())
    assert result.code == code and result.err.startswith("pagelake: Interrupted.")


def test_a_full_disk_stops_the_run_and_loses_nothing(lake, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    with Site(tree(20)) as site:
        words = [site.url("/0"), "--crawl"]
        site.pages["/robots.txt"] = lambda _: monkeypatch.setattr("os.fsync", full) or ""
        stopped = lake.map_titles().run(*words)
        monkeypatch.undo()
        site.pages["/robots.txt"] = ""
        assert stopped.code == 1 and "No space left" in stopped.err
        assert "Resuming" in lake.run(*words).err
    assert lake.column("SELECT title FROM item_history ORDER BY 1") == [f"{n:05}" for n in range(20)]


def test_cancelling_ends_the_waiting_urls_as_skipped(lake):
    with Site({"*": page("A"), "/robots.txt": ""}) as site:
        process = lake.map_titles().spawn("run", *(site.url(f"/{n}") for n in range(200)), "--allow-private")
        wait_until(lambda: site.paths)
        ports = local_ports(lake.path)
        cancel_job(ports, next(recent_jobs(ports.state)).id)
        assert "cancelled" in process.communicate()[1]
    assert len(site.paths) < 20
    assert lake.column("SELECT count(*) FROM pages") == [200]
