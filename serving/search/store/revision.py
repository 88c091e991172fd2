"""The next state of an index's segments: which rows are gone, and which segments are merged."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..progress import Progress
from ..record import SegmentRecord
from . import ids
from .segment import NewRows, Segment, write_segment
from .snapshot import Snapshot, removed_file

GROWTH = 2
"""A segment has over this many times the rows of all later ones, or is merged with them. So there
are few segments, and a row is rewritten only about log(rows) times however it came."""
MAX_REMOVED = 0.25
"""A segment is rewritten once this share of its rows has been removed."""
ROWS_PER_PART = 2**16


@dataclass
class _Part:
    record: SegmentRecord
    segment: Segment
    removed: np.ndarray

    @property
    def rows(self) -> int:
        return self.record.stored - len(self.removed)


class Revision:
    """Collects changes to `index`. They count once the records from `write` are committed."""

    def __init__(self, index: Snapshot, progress: Progress) -> None:
        self._folder, self._progress = index.folder, progress
        self._id_column = index.record.id_column
        self._parts = list(
            map(_Part, index.record.segments, index.rows.segments, index.rows.removed)
        )

    def append(self, record: SegmentRecord) -> Segment:
        """Takes in a segment that has been written, and gives it."""
        segment = Segment(self._folder / record.name, record)
        self._parts.append(_Part(record, segment, np.empty(0, np.int64)))
        return segment

    def remove_ids(self, wanted: pa.Array, before: Segment | None = None) -> int:
        """Removes the rows with these ids, up to the segment `before`, and gives their count."""
        count = 0
        for part in self._parts:
            if part.segment is before:
                break
            if len(places := self._places(part, wanted)):
                part.removed = np.union1d(part.removed, places)
                count += len(places)
        return count

    def unknown(self, wanted: pa.Array) -> list[str]:
        """Those of the ids that no row has."""
        known = set()
        for part in self._parts:
            places = self._places(part, wanted)
            if self._id_column:
                known.update(map(str, part.segment.keys[self._id_column].take(places).to_pylist()))
            else:
                known.update(map(str, part.segment.numbers(places)))
        return [one for one in wanted.to_pylist() if one not in known]

    def write(self) -> list[SegmentRecord]:
        """Writes the files that the changes need, and gives the index's segments."""
        total = sum(part.rows for part in self._parts)
        return [self._written(parts, total) for parts in self._to_merge()]

    def _places(self, part: _Part, wanted: pa.Array) -> np.ndarray:
        if self._id_column:
            places = ids.places_of(wanted, part.segment.keys[self._id_column])
        else:
            places = part.segment.places(ids.as_integers(wanted, np.dtype(np.int64)))
        return np.setdiff1d(places, part.removed)

    def _to_merge(self) -> list[list[_Part]]:
        """The segments that still have rows, in runs that are each to become one."""
        parts = [part for part in self._parts if part.rows]
        for start, part in enumerate(parts):
            if part.rows <= GROWTH * sum(later.rows for later in parts[start + 1 :]):
                return [*([earlier] for earlier in parts[:start]), parts[start:]]
        return [[part] for part in parts]

    def _written(self, parts: list[_Part], total: int) -> SegmentRecord:
        first = parts[0]
        if len(parts) == 1 and len(first.removed) < MAX_REMOVED * first.record.stored:
            record = first.record.model_copy(update={"removed": len(first.removed)})
            if record != first.record:
                np.save(removed_file(self._folder, record), first.removed)
            return record
        rows = sum(part.rows for part in parts)
        self._progress(f"Merging {rows:,} rows")
        record = write_segment(self._folder, _remaining(parts), total - rows, self._progress)
        assert record is not None
        return record


def _remaining(parts: list[_Part]) -> Iterator[NewRows]:
    for part in parts:
        places = np.delete(np.arange(part.record.stored), part.removed)
        for start in range(0, len(places), ROWS_PER_PART):
            yield part.segment.read(places[start : start + ROWS_PER_PART])
