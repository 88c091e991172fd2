"""The settings that say which files to read and what their columns are for."""

from typing import Literal

from pydantic import PositiveInt

from .base import Names, Schema


class DataOptions(Schema):
    data: str
    """A file, a folder or a glob."""
    test: str | None = None
    """Files that hold the test split."""
    kind: Literal["table", "image", "sequence", "text"] | None = None
    """What an array or a folder holds, where its shape misleads."""
    label: str | None = None
    """A column that names each row's class. It is never an input."""
    id: str | None = None
    """A column that names each row in results. It is never an input."""
    ignore: Names = ()
    """Columns to leave out."""
    missing: Names = ()
    """Further values that stand for a missing cell, such as -200."""
    split_column: str | None = None
    """A column that says `train`, `validation` or `test`."""
    group: str | None = None
    """Rows that share this column's value stay in one split."""
    sequence: str | None = None
    """Rows that share this column's value are one sequence."""
    order_by: str | None = None
    """The column that orders the steps of a sequence or series."""
    window: PositiveInt | None = None
    """Cut one long series into windows of this many rows."""
    stride: PositiveInt | None = None
    """Rows from the start of one window to the start of the next."""
    normal: str | None = None
    """The label of the normal rows. Only they train."""
