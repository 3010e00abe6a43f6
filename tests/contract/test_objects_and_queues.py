import json
import time

import pytest

from pagelake.errors import MissingObjectError


def test_objects_are_read_whole_by_range_and_as_streams(side, tmp_path):
    objects = side.ports.objects
    objects.put("a/b é+%.txt", b"first")
    objects.put("a/b é+%.txt", b"0123456789")
    (tmp_path / "file").write_bytes(b"from a file")
    objects.put_file("a/c", tmp_path / "file")
    assert objects.get("a/b é+%.txt") == b"0123456789"
    assert objects.get("a/b é+%.txt", 2, 3) == b"234"
    assert objects.get("a/b é+%.txt", 8, 100) == b"89"
    with objects.open("a/c", 5) as stream:
        assert (stream.read(1), stream.read()) == (b"a", b" file")


def test_a_missing_object_is_an_error_to_read_but_not_to_delete(side):
    objects = side.ports.objects
    objects.put("a/b", b"")
    assert objects.exists("a/b") and not objects.exists("a")
    objects.delete(["a/b", "never"])
    assert not objects.exists("a/b")
    for read in (objects.get, objects.open):
        with pytest.raises(MissingObjectError):
            read("a/b")


def test_listing_is_in_key_order_whatever_the_folders(side):
    objects = side.ports.objects
    keys = ["t/a-1", "t/a.x", "t/a/1", "t/a/2/z", "t/a0", "t/b/1"]
    for key in ["s/1", *reversed(keys), "u"]:
        objects.put(key, key.encode())
    assert [(each.key, each.size) for each in objects.list("t/")] == [(key, len(key)) for key in keys]
    assert [each.key for each in objects.list("t/a", after="t/a/1")] == ["t/a/2/z", "t/a0"]
    assert abs(next(objects.list("u")).modified - time.time()) < 60
    assert not list(objects.list("v/"))


def test_only_new_raw_objects_reach_the_extract_queue(side):
    side.ports.objects.put("tables/x", b"x")
    side.ports.objects.put("raw/a b+c.warc.gz", b"x")
    assert [json.loads(body)["bundle"] for body in side.take("extract")] == ["raw/a b+c.warc.gz"]


def test_messages_arrive_on_their_own_queue_after_their_delay(side):
    bodies = [f"message {number} é" for number in range(23)]
    side.ports.queues.send("fetch", bodies)
    side.ports.queues.send("fetch", ["later"], delay=10**6)
    side.ports.queues.send("model", [])
    assert sorted(side.take("fetch")) == sorted(bodies)
    assert side.take("render") == []
