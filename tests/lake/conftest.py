import pytest

from pagelake.maintain import merge, sources, upkeep
from pagelake.tables import writer
from tests.support.tables import StoredLake


@pytest.fixture
def lake(tmp_path):
    return StoredLake(tmp_path / "lake")


@pytest.fixture
def shrink(monkeypatch):
    """Makes a few pages take many row groups, slices, files and merges."""

    def shrink(group=900, held=9000, file=30000):
        monkeypatch.setattr(writer, "GROUP_BYTES", group)
        monkeypatch.setattr(sources, "SLICE_BYTES", 4 * group)
        monkeypatch.setattr(upkeep, "MAX_HELD_BYTES", held)
        monkeypatch.setattr(upkeep, "FILE_BYTES", file)
        monkeypatch.setattr(merge, "FILE_BYTES", file)

    return shrink
