"""A quick part of what `python -m tests.simulation` runs, and proof that it can fail."""

import os
import subprocess
import sys
from collections import Counter
from unittest import mock

import pytest

from pagelake.frontier.leases import Lease
from pagelake.tables import views
from tests.simulation.simulate import clean_run, simulate
from tests.support.docs import ROOT

SIDE_EFFECTS = {
    "intake": "replace jobs, put_many work/message, create_many urls, replace budgets, put_many work/fetch, "
    "send fetch, send urls, put_many intake, delete_many work/list, acknowledge urls",
    "fetch": "replace host/lease, request http, request browser, put_many host/robots, put_many work/bundle, "
    "put raw, create_many urls, replace budgets, put_many copies, put_many crawled, put_many urls, "
    "replace urls, send fetch, send render, delete_if work/fetch, delete_if work/render, acknowledge fetch",
    "extract": "put tables/rows, put tables/pages, put_many extract, replace render/decision, "
    "create_many urls, send render, create_many duplicates, replace duplicates, delete_many work/bundle, "
    "delete_many work/reprocess, acknowledge extract",
    "sweep": "replace jobs, send fetch",
    "upkeep": "replace upkeep, put_file tables/rows, put_file tables/pages, put tables/_retired, "
    "delete tables/pages, delete tables/rows",
    "catalog": "put catalog/config, replace catalog",
    "user": "replace catalog, replace jobs, put_many work/reprocess, send extract",
}


def test_a_crash_before_and_after_every_kind_of_side_effect_changes_no_view():
    kinds = {(stage, *each.split()) for stage, text in SIDE_EFFECTS.items() for each in text.split(", ")}
    wanted = {(*kind, "before") for kind in kinds}
    wanted |= {(*kind, "after") for kind in kinds if kind[1] != "acknowledge"}
    hit = set()
    for seed in range(24):
        hit |= set(simulate(seed, ("laptop", "remote")[seed % 2], hit=hit).faults.crashes)
        if wanted <= hit:
            break
    assert wanted - hit == set()
    assert {"put_many", "create_many", "delete", "send"} <= {p.call for p in hit if p.moment == "halfway"}


def test_random_faults_change_no_view():
    events = sum((simulate(seed).faults.events for seed in range(6, 10)), Counter())
    assert set(events) == {"crashes", "errors", "stalls", "duplicates", "late messages", "lost messages"}


def test_faults_on_aws_give_the_views_of_a_clean_run_on_a_laptop():
    assert simulate(0, "moto", size=5).faults.crashes


def test_the_clean_run_has_every_kind_of_outcome():
    rows = list(clean_run(0).values())[-1]
    for view, text in [
        *(("pages", f'"status": "{status}"') for status in ("ok", "rejected", "skipped", "failed")),
        *(("item_changes", f'"change": "{change}"') for change in ("added", "changed", "removed")),
        ("pages", '"rendered": true'),
        ("pages", '"not_modified": true'),
        ("item_history", '"note": "In stock"'),
        ("rejects", "greater than the maximum of 70"),
    ]:
        assert any(name == view and text in row for name, row in rows), text
    pages = [row for view, row in rows.elements() if view == "pages"]
    assert sum('"job_id": "limited"' in row for row in pages) == 5
    assert sum("a near duplicate" in row for row in pages) == 2


def test_a_seed_takes_the_same_steps_in_another_process():
    command = [sys.executable, "-m", "tests.simulation", "--first", "9", "--seeds", "1", "--trace"]
    environment = {**os.environ, "PYTHONHASHSEED": "1"}
    printed = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=True)
    trace = simulate(9).trace
    assert printed.stdout.splitlines()[: len(trace)] == trace


def every_attempt_wins(pages):
    return f"SELECT * FROM {pages if pages.startswith('(') else f'({pages})'} AS p"


def take_though_held(lease, until, interval):
    return True


SAFEGUARDS = {
    "a stored bundle keeps its job open": (
        lambda: mock.patch("pagelake.fetch.archive.open_work"),
        "ended before it had the row",
    ),
    "the sweep sends lost messages again": (
        lambda: mock.patch("pagelake.maintain.sweep.is_overdue", return_value=False),
        "never (ended|marked a job as ended)",
    ),
    "one worker holds a host": (lambda: mock.patch.object(Lease, "take", take_though_held), "pacing"),
    "views show one extraction of a fetch": (
        lambda: mock.patch.object(views, "_winners", every_attempt_wins),
        "the views differ",
    ),
}


@pytest.mark.parametrize("safeguard", SAFEGUARDS)
def test_it_fails_without_a_safeguard(safeguard):
    removal, complaint = SAFEGUARDS[safeguard]
    clean_run(0)
    with removal(), pytest.raises(AssertionError, match=complaint):
        for seed in range(16):
            simulate(seed)
