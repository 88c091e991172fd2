"""Cells as a format holds them, before anything is known of what they mean."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from ..schemas.data_options import DataKind
from ..storage.locations import shortest

Column = Any
"""A NumPy or Arrow array with one entry per row. Arrow is too slow to import for a type."""

Role = Literal["label", "id", "split_column", "group", "sequence", "order_by", "length"]


class Origin(NamedTuple):
    """The file that a run of a frame's rows came from."""

    row: int
    """Where the run starts in the frame."""
    path: Path
    start: int
    """How many rows of the file come before the run."""


@dataclass(frozen=True)
class Declared:
    """What a file says of its own columns."""

    strings: bool = False
    """The format has nulls, so that a string such as `NA` is a value."""
    categories: tuple[str, ...] = ()
    index: tuple[str, ...] = ()
    """The columns that are a DataFrame's index."""
    asides: tuple[str, ...] = ()
    """The columns of a table that describes images or documents."""


@dataclass(frozen=True)
class Frame:
    columns: dict[str, Column]
    source: str = "the data"
    """What messages call the file."""
    start: int = 0
    """How many rows of the file come before these."""
    folder: Path = Path()
    """Where relative paths in the cells start from."""
    named: bool = True
    """The names are the file's own, and not made up from the columns' places."""
    sparse: bool = False
    """The format leaves out a column that is missing in all of these rows."""
    absent: float | None = None
    """What such a column holds, if it is not missing."""
    rare: tuple[str, ...] = ()
    """The keys that were left out for being so rare."""
    declared: Declared = Declared()
    origins: tuple[Origin, ...] = ()
    """Several, if small files were joined."""
    layout: Any = None
    """What the format found out about the file, which may spare it the work on the next."""
    kind: DataKind | None = None
    """What the only input column holds, where the format says so."""
    array_shape: tuple[int, ...] | None = None
    """The shape of one row, if the file is an array."""
    roles: dict[Role, str] = field(default_factory=dict)
    """The columns that are not inputs. A format may imply some, as subfolders imply labels."""
    read_as: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def own_columns(self) -> list[str]:
        others = {*self.roles.values(), *self.declared.asides}
        return [name for name in self.columns if name not in others]

    def rows(self, start: int, stop: int) -> "Frame":
        columns = {name: column[start:stop] for name, column in self.columns.items()}
        origins = tuple(origin._replace(row=origin.row - start) for origin in self.origins)
        return replace(self, columns=columns, start=self.start + start, origins=origins)

    def where(self, kept: np.ndarray) -> "Frame":
        """The rows that a mask keeps."""
        if kept.all():
            return self
        rows = np.flatnonzero(kept)
        columns = {
            name: cells[kept] if isinstance(cells, np.ndarray) else cells.take(rows)
            for name, cells in self.columns.items()
        }
        before = np.cumsum(np.append(0, kept))
        origins = tuple(own._replace(row=int(before[max(0, own.row)])) for own in self.origins)
        return replace(self, columns=columns, origins=origins)

    def origin(self, index: int) -> Origin:
        """Of one row."""
        if not self.origins:
            return Origin(0, self.folder / "-", self.start)
        return self.origins[bisect_right(self.origins, index, key=lambda own: own.row) - 1]

    def place(self, name: str, index: int) -> str:
        origin = self.origin(index)
        source = shortest(origin.path) if len(self.origins) > 1 else self.source
        return f"column {name!r}, row {origin.start + index - origin.row + 1} of {source}"


@dataclass(frozen=True)
class Hints:
    """What is known about a file before it is opened."""

    kind: DataKind | None = None
    encoding: str | None = None
    header: bool | None = None
    """The user's own word on it."""
    names: tuple[str, ...] = ()
    """Columns that a header would name."""
    expect_header: bool | None = None
    """What to assume where the file does not show it."""
    keep_gaps: bool = False
    """Empty rows among the data are rows, so that results line up with their input."""
    missing: tuple[str, ...] = ()
    start_row: int | None = None
    sheet: str | None = None
    records: str | None = None
    insist: bool = False
    """Those three are the user's word on this file, and not only what held for another."""
    layout: Any = None
    """That of the file before."""
