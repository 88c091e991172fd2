"""The columns of a file as its format holds them, before their types are inferred."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from ..schemas.data_options import DataKind
from ..storage.locations import display_path

Column = Any
"""A NumPy or Arrow array with one entry per row. Arrow is too slow to import for a type."""

Role = Literal["label", "id", "split_column", "group", "sequence", "order_by", "length"]
ROLES: tuple[Role, ...] = ("label", "id", "split_column", "group", "sequence", "order_by")
"""The roles that an option can give to a column. A column with a role is not an input."""


class Origin(NamedTuple):
    """The file that a run of a frame's rows came from."""

    row: int
    """Where the run starts in the frame."""
    path: Path
    start: int
    """How many rows of the file come before the run."""


@dataclass(frozen=True)
class FileMetadata:
    """What a file declares about its own columns."""

    strings: bool = False
    """The format has nulls, so that a string such as `NA` is a value."""
    categories: tuple[str, ...] = ()
    index: tuple[str, ...] = ()
    """The columns that are a DataFrame's index."""
    side_columns: tuple[str, ...] = ()
    """The columns of a label table that lies beside images or documents."""


@dataclass(frozen=True)
class Frame:
    """A run of rows from one file, or from several small ones, column by column."""

    columns: dict[str, Column]
    source: str = "the data"
    """What messages call the file."""
    start: int = 0
    """How many rows of the file come before these."""
    folder: Path = Path()
    """Where relative paths in the cells start from."""
    named: bool = True
    """The file has a header. Otherwise the names are `column_0` and so on."""
    sparse: bool = False
    """The format leaves out a column that is missing in all of these rows."""
    absent: float | None = None
    """The value of a column that is left out, such as 0 in libsvm. None means missing."""
    rare: tuple[str, ...] = ()
    """The keys of records that are in too few rows to be columns."""
    metadata: FileMetadata = FileMetadata()
    origins: tuple[Origin, ...] = ()
    """Where the rows came from. There are several if small files were joined."""
    layout: Any = None
    """The layout that the format detected, which it reuses if the next file starts alike."""
    kind: DataKind | None = None
    """What the only input column holds, where the format says so."""
    array_shape: tuple[int, ...] | None = None
    """The shape of one row, if the file is an array."""
    roles: dict[Role, str] = field(default_factory=dict)
    """The columns that are not inputs. A format may imply some, as subfolders imply labels."""
    read_as: dict[str, str] = field(default_factory=dict)
    """The format, separator, encoding and the like, for `inspect` to show."""
    own_names: dict[str, str] = field(default_factory=dict)
    """Once the columns have the training data's names, what the file itself calls each."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def own_columns(self) -> list[str]:
        """The names of the columns that may be inputs."""
        others = {*self.roles.values(), *self.metadata.side_columns}
        return [name for name in self.columns if name not in others]

    def rows(self, start: int, stop: int) -> "Frame":
        """The rows from `start` up to `stop`."""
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

    def with_role(self, role: Role, name: str, cells: Column) -> "Frame":
        """The frame with one more column, which has this role."""
        return replace(self, columns=self.columns | {name: cells}, roles=self.roles | {role: name})

    def origin(self, index: int) -> Origin:
        """The file that the row at this index came from."""
        if not self.origins:
            return Origin(0, self.folder / "-", self.start)
        return self.origins[bisect_right(self.origins, index, key=lambda own: own.row) - 1]

    def place(self, name: str, index: int) -> str:
        """Names one cell in a message, as in "column 'age', row 3 of people.csv"."""
        origin = self.origin(index)
        source = display_path(origin.path) if len(self.origins) > 1 else self.source
        return f"column {name!r}, row {origin.start + index - origin.row + 1} of {source}"


@dataclass(frozen=True)
class ReadHints:
    """What the options or the training data say about a file before it is opened."""

    kind: DataKind | None = None
    encoding: str | None = None
    header: bool | None = None
    """`--header` or `--no-header`, which overrides the detection."""
    names: tuple[str, ...] = ()
    """Columns that a header would name."""
    expect_header: bool | None = None
    """Whether to assume a header where the file does not show it."""
    keep_gaps: bool = False
    """Empty rows among the data are rows, so that results line up with their input."""
    missing: tuple[str, ...] = ()
    start_row: int | None = None
    sheet: str | None = None
    records: str | None = None
    strict: bool = False
    """`start_row`, `sheet` and `records` were given for this file, not kept from training."""
    layout: Any = None
    """The `Frame.layout` of the previous file."""
