import json
import os
import signal
from functools import partial

import pytest

from pagelake.errors import PagelakeError
from pagelake.extract.worker import ExtractWorker
from tests.support.tables import faulty_ports, foreign_warc, page


@pytest.fixture
def worker(lake):
    worker = ExtractWorker(partial(faulty_ports, lake.folder), lake.queues, page_seconds=2)
    yield worker
    worker.close()


def test_pages_that_crash_or_hang_get_a_reason_and_the_others_land(lake, worker):
    names = ["1", "crashes", "2", "hangs", "prints", "raises", "unlucky"]
    worker.handle(lake.store(*(page(name, "j", 0, {name: 1}) for name in names)))
    assert lake.rows("SELECT sku FROM product ORDER BY 1") == [("1",), ("2",), ("prints",), ("unlucky",)]
    crashed, hung, raised = lake.rows("SELECT reason FROM pages WHERE status = 'failed' ORDER BY page_url")
    assert crashed[0].startswith("the extractor crashed (Segmentation fault")
    assert hung == ("the extractor did not finish within 2 seconds",)
    assert raised == ("extraction failed: RecursionError: deep",)


def test_errors_messages_and_idle_deaths_reach_the_parent_as_they_should(lake, worker):
    with pytest.raises(json.JSONDecodeError):
        worker.handle("not a message")
    os.kill(worker._child.pid, signal.SIGKILL)
    lake.ports.objects.put("raw/theirs.warc", b"".join(foreign_warc(2)))
    worker.handle('{"bundle": "raw/theirs.warc"}', deadline=0)
    [rest] = lake.queues.take("extract")
    worker.handle(rest)
    assert lake.rows("SELECT count(*) FROM product") == [(2,)]
    worker.close()
    with pytest.raises(PagelakeError, match="closed"):
        worker.handle(rest)
