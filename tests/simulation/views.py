"""The views as a user queries them, without what may rightly differ between two runs."""

import json
import re
from collections import Counter

from pagelake.local.duck import query

VIEWS = ("item", "item_history", "item_changes", "pages", "rejects")
OUTCOME = ("page_url", "http_status", "rendered")
# The generation counts the attempts to reprocess, crashed ones included.
_INCIDENTAL = {"fetched_at", "raw_key", "raw_offset", "raw_length", "generation"}
# Which near duplicate survives, and which pages fit under a limit, is first come: they are only counted.
_FIRST_COME = re.compile(r"https://\w+\.shop\.example/(twin|many)/\d+")


def read_views(side):
    sql = " UNION ALL ".join(f"SELECT '{view}' AS view, to_json(t) AS row FROM {view} AS t" for view in VIEWS)
    rows = Counter()
    for found in query(side.ports, side.lake(), sql).read_all().to_pylist():
        if row := _comparable(found["view"], json.loads(_unnumbered(found["row"]))):
            rows[found["view"], json.dumps(row)] += 1
    return rows


def outcome_of(page):
    """What a `pages` row says that no reprocessing changes."""
    url, *answer = (page.get(name) for name in OUTCOME)
    return url if page["job_id"] == "cancelled" else (_unnumbered(url), *answer)


def check_endings(committed_at_end, clean):
    for page in (json.loads(row) for view, row in clean if view == "pages"):
        job_id, outcome = page["job_id"], outcome_of(page)
        assert outcome in committed_at_end[job_id], f"the job {job_id} ended before it had the row {outcome}"


def check_equal(rows, clean, when):
    lines = [
        f"{sign} {view} {row}"
        for sign, more in (("missing", clean - rows), ("extra", rows - clean))
        for view, row in more.elements()
    ]
    assert not lines, "\n".join([f"the views differ from a clean run's {when}", *lines])


def _unnumbered(text):
    return _FIRST_COME.sub(r"\1", text)


def _comparable(view, row):
    if row["job_id"] == "cancelled":
        # How far it came is a matter of timing, but each URL has its row.
        return view == "pages" and {"job_id": "cancelled", "page_url": row["page_url"]}
    left_out = _INCIDENTAL | ({"page_host", "depth"} if row["job_id"] == "limited" else set())
    return {name: value for name, value in row.items() if name not in left_out}
