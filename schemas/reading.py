"""How the training files were read, so that files to score are read the same way."""

from functools import cached_property
from typing import Literal

from .base import Schema
from .data_options import DataKind, DateOrder, DecimalMark

Form = Literal["number", "date", "time"]
Stamp = Literal["s", "ms", "us", "ns", "ymd", "ymdh", "ymdhm", "ymdhms"]
"""A Unix time's unit, or the parts of a date that run together as in 20240131."""


class Spelling(Schema):
    """How one column writes its values."""

    form: Form = "number"
    """A date is read as seconds since 1970, and a time as seconds since midnight."""
    style: DecimalMark | DateOrder | None = "."
    """What settles a cell that can be read in two ways. None if the training data did not say."""
    unit: str = ""
    """What follows each number, such as `kg`."""
    whole_days: bool = False
    """The dates have no time of day."""
    time_column: str | None = None
    """The column that holds these dates' times of day."""
    stamp: Stamp | None = None
    """How the dates were written as numbers, if they were."""
    zone: str | None = None
    """The dates' time zone or offset. A date to score that has none is in it."""
    duration: bool = False
    """The numbers are lengths of time, in seconds."""
    codes: tuple[str, ...] = ()
    """A category's values that are numbers or truths, which other files may spell otherwise."""


PLAIN = Spelling()


class Reading(Schema):
    kind: DataKind | None = None
    encoding: str | None = None
    columns: tuple[str, ...] = ()
    """Every column of the training file, in order. They name the columns of a headerless one."""
    header: bool = True
    sheet: str | None = None
    records: str | None = None
    start_row: int | None = None
    """These three are as the options gave them. A file to score need not follow them."""
    spellings: tuple[tuple[str, Spelling], ...] = ()
    """Of the columns that do not hold plain numbers."""
    packed: tuple[str, ...] = ()
    """The columns that together make one image, or the steps of one sequence."""
    array_shape: tuple[int, ...] | None = None
    """The shape of one row, if the data was an array."""
    white: float | None = None
    """The value of a white pixel, if the images were numbers and not files."""

    not_missing: tuple[str, ...] = ()
    """The usual spellings of a missing cell that are values of categories here, in lower case."""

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
    normal: str | None = None
    """The normal rows' label, spelt as the labels spell it."""
    cuts: tuple[float, float] = (0.8, 0.9)
    """Where training and validation end, among hashes from 0 to 1 or along a series."""

    def spelling(self, column: str) -> Spelling:
        return self._spellings.get(column, PLAIN)

    @cached_property
    def _spellings(self) -> dict[str, Spelling]:
        return dict(self.spellings)
