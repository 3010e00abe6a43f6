import pytest

from pagelake import isolation


@pytest.mark.parametrize(("size", "most_held"), [(1, 16), (2**20, 4), (2**24, 1)])
def test_large_tasks_go_to_a_process_in_smaller_batches(monkeypatch, size, most_held):
    batches, start = [], isolation._Worker.start
    monkeypatch.setattr(
        isolation._Worker, "start", lambda worker, batch: (batches.append(batch), start(worker, batch))
    )
    outputs = isolation.isolated_map(str, None, range(2000), bytes_of=lambda _: size)
    assert list(outputs) == [str(number) for number in range(2000)]
    assert max(map(len, batches)) == most_held
