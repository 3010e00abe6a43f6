"""One listing of the table files, by segment and run."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from pagelake.ports import ObjectStore
from pagelake.tables.segments import MERGED, NEW, PAGES, File, Segment, list_files, retirements


class Run(NamedTuple):
    """The segments of one kind that one merge, or one batch of pages, wrote."""

    segments: list[Segment]
    size: int

    @property
    def is_new(self) -> bool:
        return self.segments[0].kind == NEW


class Inventory:
    def __init__(self, objects: ObjectStore) -> None:
        # Before the files, for the reason that `live_segments` gives.
        self.retirements = list(retirements(objects))
        self.files: dict[Segment, dict[str, File]] = defaultdict(dict)
        for file in list_files(objects):
            self.files[file.segment][file.table] = file
        retired = {segment for note in self.retirements for segment in note.segments}
        self.live = {segment for segment, files in self.files.items() if PAGES in files} - retired
        self.uncommitted = set(self.files) - self.live - retired

    def add(self, files: Iterable[File]) -> None:
        """Take in a segment that was just committed, without listing everything again."""
        for file in files:
            self.files[file.segment][file.table] = file
            self.live.add(file.segment)

    def runs(self) -> dict[str, list[Run]]:
        """The live runs that may be merged with each other, by the kind of segment that this makes."""
        found: dict[str, dict[str, list[Segment]]] = defaultdict(lambda: defaultdict(list))
        for segment in sorted(self.live):
            found[MERGED if segment.kind == NEW else segment.kind][segment.run].append(segment)
        return {
            kind: [Run(segments, sum(map(self.size, segments))) for segments in runs.values()]
            for kind, runs in found.items()
        }

    def size(self, segment: Segment) -> int:
        """That of its largest file."""
        return max(file.size for file in self.files[segment].values())
