from concurrent.futures import ThreadPoolExecutor

from pagelake.ports import Item, scan_all, update


def test_values_come_back_as_they_were(side):
    state = side.ports.state
    value = {"text": "é\0'\"", "number": 1.5, "big": 2**60, "none": None, "nested": [{"a": []}], "empty": ""}
    item = Item("p", "k é", value, due="d", expires=2e9)
    state.put_many([item])
    assert item.version
    assert state.get("p", "k é") == item
    assert state.get("p", "other") is None


def test_batches_may_be_large_and_repeat_keys(side):
    state = side.ports.state
    state.put_many([Item(f"p{n % 2}", str(n % 130), {"n": n}) for n in range(260)])
    keys = [(f"p{n % 2}", str(n)) for n in range(140)]
    assert {item.value["n"] for item in state.get_many(keys * 2).values()} == set(range(130, 260))
    state.delete_many(keys[1:] * 2)
    assert list(state.get_many(keys)) == [("p0", "0")]
    assert state.get_many([]) == {}


def test_scans_keep_to_partition_prefix_and_order(side):
    state = side.ports.state
    state.put_many([Item("p", key, {}) for key in ("b2", "a", "b", "b1", "c", "bé")] + [Item("q", "b0", {})])
    assert [item.key for item in scan_all(state, "p", "b")] == ["b", "b1", "b2", "bé"]
    assert [item.key for item in state.scan("p", "b", after="b", limit=2)] == ["b1", "b2"]
    assert [item.key for item in state.scan("p", after="b2")] == ["bé", "c"]


def test_only_due_items_are_listed_as_due(side):
    state = side.ports.state
    state.put_many(
        [Item("p", "x", {"n": 1}, "3"), Item("p", "y", {}, "1"), Item("p", "z", {}, "2"), Item("p", "w", {})]
    )
    state.put_many([Item("p", "z", {})])
    assert [item.key for item in state.scan_due("p")] == ["y", "x"]
    assert [item.value for item in state.scan_due("p", after="1", limit=1)] == [{"n": 1}]


def test_conditional_writes_have_one_winner(side):
    state = side.ports.state
    first = Item("p", "k", {"n": 1})
    assert state.replace(first, None)
    assert not state.replace(Item("p", "k", {}), None)
    assert [item.key for item in state.create_many([Item("p", "k", {}), Item("p", "new", {})])] == ["new"]
    second = Item("p", "k", {"n": 2})
    assert state.replace(second, first.version)
    assert not state.replace(Item("p", "k", {}), first.version)
    assert not state.delete_if("p", "k", first.version)
    assert state.get("p", "k").value == {"n": 2}
    assert state.delete_if("p", "k", second.version)
    assert not state.replace(Item("p", "k", {}), second.version)


def test_concurrent_updates_lose_nothing(side):
    def add_one(_):
        update(side.ports.state, "p", "count", lambda value: {"n": value.get("n", 0) + 1})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(20)))
    assert side.ports.state.get("p", "count").value == {"n": 20}
