"""The settings that say which files to read and what their columns are for."""

from typing import Annotated, Literal

from pydantic import AfterValidator, PositiveInt

from .base import Flag, Names, Schema
from .queries import concealed

DataKind = Literal["table", "image", "sequence", "text"]
DecimalMark = Literal[".", ","]
DateOrder = Literal["day-first", "month-first"]
Data = Annotated[str, AfterValidator(concealed)]

SEQUENCES, FORMAT = "Sequences", "Where the file misleads"
"""Headings in `--help`."""
Column = Annotated[str | None, Flag("COLUMN")]
Values = Annotated[Names, Flag("VALUES", collect=",".join)]
SequenceColumn = Annotated[str | None, Flag("COLUMN", panel=SEQUENCES)]
RowCount = Annotated[PositiveInt | None, Flag(panel=SEQUENCES)]
TypedColumns = Annotated[Names, Flag("COLUMNS", panel=FORMAT, collect=",".join)]


class DataOptions(Schema):
    """Which files a run reads, how it reads them, and what their columns are for.

    Each field is a setting of a run, and all but `data` are options of the command. A list of
    names may be given as one string with commas.
    """

    data: Data
    """A file, a folder, a glob, or a database's address that ends in `?query=SELECT ...`."""
    test: Annotated[Data | None, Flag("DATA")] = None
    """Files that hold the test split."""
    kind: Annotated[DataKind | None, Flag(panel=FORMAT)] = None
    """What an array or a folder holds, where its shape misleads."""
    label: Column = None
    """A column that names each row's class. It is never an input."""
    id: Column = None
    """A column that names each row in results. It is never an input."""
    ignore: Annotated[Names, Flag("COLUMNS", collect=",".join)] = ()
    """Columns to leave out, with commas between."""
    missing: Values = ()
    """Further values that stand for a missing cell, such as -200."""
    not_missing: Values = ()
    """Spellings such as NA that are true values of a category."""
    last: Annotated[str | None, Flag("SPAN")] = None
    """Train on the rows of this span before the newest date, such as 28d."""
    last_by: Column = None
    """The column of dates that `last` counts by, if there are several."""
    skip_broken: bool = False
    """Leave out the rows whose images cannot be read."""
    split_column: Column = None
    """A column that says `train`, `validation` or `test`."""
    group: Column = None
    """Rows that share this column's value stay in one split."""
    sequence: SequenceColumn = None
    """Rows that share this column's value are one sequence, or one entity of a monitor."""
    order_by: SequenceColumn = None
    """The column that orders the steps of a sequence or series."""
    window: RowCount = None
    """Cut one long series into windows of this many rows."""
    stride: RowCount = None
    """Rows from the start of one window to the start of the next."""
    timed: bool = False
    """The rows are points in time, whose column, step and windows are found. The goal sets it."""
    normal: Annotated[str | None, Flag("VALUE")] = None
    """The label of the normal rows. Those with another label are known anomalies."""
    ratings: Annotated[
        Names | None, Flag("ROW,COLUMN,VALUE", collect=lambda given: ",".join(given) or None)
    ] = None
    """A ratings table's row id, column id and value. The preset dual takes the first three."""
    numbers: TypedColumns = ()
    """Columns to read as numbers, whatever they look like."""
    categories: TypedColumns = ()
    """Columns to read as categories, whatever they look like."""
    text: TypedColumns = ()
    """Columns to read as free text, whatever they look like."""
    sheet: Annotated[str | None, Flag("NAME", panel=FORMAT)] = None
    """A workbook's sheet, by its name or its number from 1, if not the one with the most cells."""
    records: Annotated[str | None, Flag("KEY", panel=FORMAT)] = None
    """The key of a JSON object that holds the rows, such as `data.items`, where several might."""
    start_row: Annotated[PositiveInt | None, Flag(panel=FORMAT)] = None
    """The line or row, from 1, of the table's header or else of its first row of data."""
    header: Annotated[bool | None, Flag(panel=FORMAT)] = None
    """Whether the first row names the columns, where the file misleads."""
    decimal: Annotated[DecimalMark | None, Flag("MARK", panel=FORMAT)] = None
    """The decimal mark, where numbers such as 1,234 could be read either way."""
    date_order: Annotated[DateOrder | None, Flag("ORDER", panel=FORMAT)] = None
    """The order of dates such as 01/02/2024, where they could be read either way."""
    encoding: Annotated[str | None, Flag("NAME", panel=FORMAT)] = None
    """The code page, such as cp1250, of text files that are not Unicode."""

    @property
    def is_long_table(self) -> bool:
        """Whether each row is one step of a sequence or series."""
        return bool(self.sequence or self.window or self.timed)
