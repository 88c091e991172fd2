"""How the training files were read, so that files to score are read the same way."""

from functools import cached_property
from typing import Literal

from .base import Schema
from .data_options import DataKind, DateOrder, DecimalMark

ValueType = Literal["number", "date", "time"]
"""What the cells of a numeric column are written as."""
NumericDateFormat = Literal["s", "ms", "us", "ns", "ymd", "ymdh", "ymdhm", "ymdhms"]
"""The unit of a Unix time, or the parts of a date whose digits run together, as in 20240131."""


class ColumnFormat(Schema):
    """How one column writes its values. The field names are stored in manifests."""

    form: ValueType = "number"
    """A date is read as seconds since 1970, and a time as seconds since midnight."""
    style: DecimalMark | DateOrder | None = "."
    """The decimal mark or the date order for ambiguous cells. None if the training data did not
    show it.
    """
    unit: str = ""
    """What follows each number, such as `kg`."""
    whole_days: bool = False
    """The dates have no time of day."""
    time_column: str | None = None
    """The column that holds these dates' times of day."""
    stamp: NumericDateFormat | None = None
    """The format of dates that were written as numbers."""
    zone: str | None = None
    """The dates' time zone or offset. A date to score that has none is in it."""
    duration: bool = False
    """The numbers are lengths of time, in seconds."""
    codes: tuple[str, ...] = ()
    """A category's values that are numbers or booleans, which other files may write differently."""


DEFAULT_FORMAT = ColumnFormat()


class Reading(Schema):
    """The options and the findings that say how the training files were read."""

    kind: DataKind | None = None
    encoding: str | None = None
    columns: tuple[str, ...] = ()
    """Every column of the training file, in order. They name the columns of a headerless one."""
    header: bool = True
    sheet: str | None = None
    records: str | None = None
    start_row: int | None = None
    """`sheet`, `records` and this are as the options gave them. A file to score may differ."""
    spellings: tuple[tuple[str, ColumnFormat], ...] = ()
    """The format of each column that does not hold plain numbers."""
    packed: tuple[str, ...] = ()
    """The columns that together make one image, or the steps of one sequence."""
    array_shape: tuple[int, ...] | None = None
    """The shape of one row, if the data was an array."""
    white: float | None = None
    """The value of a white pixel, if the images were numbers and not files."""

    not_missing: tuple[str, ...] = ()
    """The default missing tokens, such as `na`, that are values of categories here."""

    last: str | None = None
    last_by: str | None = None
    since: float | None = None
    """Where `last` began in the training data, in seconds since 1970."""
    skip_broken: bool = False

    id: str | None = None
    group: str | None = None
    split_column: str | None = None
    sequence: str | None = None
    order_by: str | None = None
    window: int | None = None
    stride: int = 1
    timed: bool = False
    step: float | None = None
    """The usual interval between two rows of a series, in the unit of `order_by`."""
    max_step: float | None = None
    """A longer interval is a gap, which no window spans."""
    offsets: tuple[float, ...] = ()
    """The offsets from UTC, in seconds, that a monitor's training dates had."""
    normal: str | None = None
    """The normal rows' label, spelt as the labels spell it."""
    cuts: tuple[float, float] = (0.8, 0.9)
    """Where training and validation end, among hashes from 0 to 1 or along a series."""

    def spelling(self, column: str) -> ColumnFormat:
        """The format of this column, or the default for plain numbers."""
        return self._spellings.get(column, DEFAULT_FORMAT)

    @cached_property
    def _spellings(self) -> dict[str, ColumnFormat]:
        return dict(self.spellings)
