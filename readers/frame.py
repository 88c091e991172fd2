"""Cells as a format holds them, before anything is known of what they mean."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from ..schemas.data_options import DataKind

Column = Any
"""A NumPy or Arrow array with one entry per row. Arrow is too slow to import for a type."""

Role = Literal["label", "id", "split_column", "group", "sequence", "order_by", "length"]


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
        return [name for name in self.columns if name not in self.roles.values()]

    def rows(self, start: int, stop: int) -> "Frame":
        columns = {name: column[start:stop] for name, column in self.columns.items()}
        return replace(self, columns=columns, start=self.start + start)

    def place(self, name: str, index: int) -> str:
        return f"column {name!r}, row {self.start + index + 1} of {self.source}"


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
