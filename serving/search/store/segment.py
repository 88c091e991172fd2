"""A folder of indexed rows. It is written once, and memory-mapped to be read.

A row's *place* counts the rows that are stored, and its *number* is what users see. The two
part ways once removed rows are no longer stored.
"""

import secrets
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .... import readers
from ..hamming import HammingIndex
from ..inverted_lists import InvertedLists, write_lists
from ..matches import Matches
from ..progress import Progress
from ..record import SegmentRecord
from . import ids

MAX_EXACT_ROWS = 1_000_000
"""An index of up to this many rows is always scanned whole."""
MIN_LISTED_ROWS = 100_000
"""In a larger index, a segment with fewer rows is still scanned whole."""

PREFIX = "rows-"


class NewRows(NamedTuple):
    """All that an index holds of some rows."""

    numbers: np.ndarray
    hashes: np.ndarray
    digests: np.ndarray
    keys: dict[str, pa.Array]
    codes: np.ndarray | None = None
    """Only where the hash is not the code itself."""


class Segment:
    """The rows in `folder`. All its files are opened at once, so a writer may then delete them."""

    def __init__(self, folder: Path, record: SegmentRecord) -> None:
        self.name, self.first, self.stored = record.name, record.first, record.stored
        self.digests = _mapped(folder / "digests.npy")
        self.codes = _mapped(folder / "codes.npy")
        self._offsets = _mapped(folder / "offsets.npy")
        self.keys = _read_keys(folder)
        if record.probes is None:
            self._hashes = np.load(folder / "hashes.npy", mmap_mode="r")
        else:
            self._hashes = InvertedLists(folder, record.probes)
        columns = [self._hashes, self.digests, self.codes, self._offsets, *self.keys.values()]
        if any(column is not None and len(column) != self.stored for column in columns):
            raise ValueError("its files differ in their count of rows")

    def hashes(self, places: np.ndarray) -> np.ndarray:
        """The hashes of the rows at these places."""
        return self._hashes[places]

    def numbers(self, places: np.ndarray) -> np.ndarray:
        """The numbers of the rows at these places."""
        offsets = places if self._offsets is None else self._offsets[places]
        return self.first + offsets.astype(np.int64)

    def places(self, numbers: np.ndarray) -> np.ndarray:
        """The places of the rows with these numbers, as far as they are stored here."""
        last = self.numbers(np.array([self.stored - 1]))[0]
        offsets = numbers[(numbers >= self.first) & (numbers <= last)] - self.first
        if self._offsets is None:
            return offsets
        places = np.searchsorted(self._offsets, offsets.astype(self._offsets.dtype))
        return places[self._offsets[places] == offsets]

    def read(self, places: np.ndarray) -> NewRows:
        """The rows at these places, to be written again."""
        assert self.digests is not None
        keys = {name: column.take(places) for name, column in self.keys.items()}
        codes = None if self.codes is None else self.codes[places]
        return NewRows(self.numbers(places), self.hashes(places), self.digests[places], keys, codes)

    def search(self, hashes: np.ndarray, k: int | None, radius: int | None, exact: bool) -> Matches:
        """The places of up to `k` rows within `radius` bits of each hash."""
        if isinstance(self._hashes, InvertedLists):
            return self._hashes.search(hashes, k, radius, exact)
        return self._scan.search(hashes, k, radius)

    @cached_property
    def _scan(self) -> HammingIndex:
        return HammingIndex(np.asarray(self._hashes))


def write_segment(
    parent: Path, parts: Iterable[NewRows], other_rows: int, progress: Progress
) -> SegmentRecord | None:
    """Writes rows, in the order of their numbers, to a new folder in `parent`.

    `other_rows` is how many the index has besides. Gives None if there is no row to write.
    """
    parts = (part for part in parts if len(part.numbers))
    if (first := next(parts, None)) is None:
        return None
    folder = parent / f"{PREFIX}{secrets.token_hex(6)}"
    folder.mkdir()
    held: list[NewRows] = []

    def codes() -> Iterator[readers.Result]:
        """Codes are large, so they go to disk as they come."""
        for part in chain([first], parts):
            held.append(part._replace(codes=None))
            yield readers.Result(np.asarray(part.codes), {})

    if first.codes is None:
        held += chain([first], parts)
    else:
        readers.write_results(folder / "codes.npy", codes())
    np.save(folder / "digests.npy", np.concatenate([part.digests for part in held]))
    keys = pa.table({name: ids.joined([part.keys[name] for part in held]) for name in first.keys})
    with pa.ipc.new_file(str(folder / "keys.arrow"), keys.schema) as writer:
        writer.write_table(keys)

    start = int(first.numbers[0])
    offsets = np.concatenate([part.numbers for part in held]) - start
    if offsets[-1] >= len(offsets):
        np.save(folder / "offsets.npy", offsets.astype(np.min_scalar_type(offsets[-1])))
    hashes, probes = np.concatenate([part.hashes for part in held]), None
    if len(hashes) >= MIN_LISTED_ROWS and len(hashes) + other_rows > MAX_EXACT_ROWS:
        probes = write_lists(folder, hashes, progress)
    else:
        np.save(folder / "hashes.npy", hashes)
    return SegmentRecord(name=folder.name, first=start, stored=len(hashes), probes=probes)


def _mapped(file: Path) -> np.ndarray | None:
    return np.load(file, mmap_mode="r") if file.exists() else None


def _read_keys(folder: Path) -> dict[str, pa.Array]:
    if (folder / "keys.parquet").exists():  # Format 1.
        table = pq.read_table(folder / "keys.parquet")
        return {name: ids.as_ids(table[name].to_numpy()) for name in table.column_names}
    table = pa.ipc.open_file(pa.memory_map(str(folder / "keys.arrow"))).read_all()
    return {name: table[name].chunk(0) for name in table.column_names}
