"""The settings that say which files to read and what their columns are for."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, PositiveInt

from .base import Names, Schema
from .errors import InputError
from .queries import concealed

DataKind = Literal["table", "image", "sequence", "text"]
DecimalMark = Literal[".", ","]
DateOrder = Literal["day-first", "month-first"]
Data = Annotated[str, AfterValidator(concealed)]

SPAN_UNITS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}


def span_seconds(span: str) -> float:
    """Of a length of time such as `28d`."""
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([a-z]+)", span.strip().lower())
    if not found or found[2] not in SPAN_UNITS or not float(found[1]):
        raise InputError(f"--last is {span!r}. Give a span such as 90min, 12h, 28d or 8w.")
    return float(found[1]) * SPAN_UNITS[found[2]]


class DataOptions(Schema):
    data: Data
    """A file, a folder, a glob, or a database's address that ends in `?query=SELECT ...`."""
    test: Data | None = None
    """Files that hold the test split."""
    kind: DataKind | None = None
    """What an array or a folder holds, where its shape misleads."""
    label: str | None = None
    """A column that names each row's class. It is never an input."""
    id: str | None = None
    """A column that names each row in results. It is never an input."""
    ignore: Names = ()
    """Columns to leave out."""
    missing: Names = ()
    """Further values that stand for a missing cell, such as -200."""
    not_missing: Names = ()
    """Spellings such as NA that are true values of a category."""
    last: str | None = None
    """Train on the rows of this span before the newest date, such as 28d."""
    last_by: str | None = None
    """The column of dates that `last` counts by, if there are several."""
    skip_broken: bool = False
    """Leave out the rows whose images cannot be read."""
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
    ratings: Names | None = None
    """A ratings table's row id, column id and value. The preset dual takes the first three."""
    numbers: Names = ()
    """Columns to read as numbers, whatever they look like."""
    categories: Names = ()
    """Columns to read as categories, whatever they look like."""
    text: Names = ()
    """Columns to read as free text, whatever they look like."""
    sheet: str | None = None
    """A workbook's sheet, by its name or its number from 1, if not the one with the most cells."""
    records: str | None = None
    """The key of a JSON object that holds the rows, such as `data.items`, where several might."""
    start_row: PositiveInt | None = None
    """The line or row, from 1, of the table's header or else of its first row of data."""
    header: bool | None = None
    """Whether the first row names the columns, where the file misleads."""
    decimal: DecimalMark | None = None
    """The decimal mark, where numbers such as 1,234 could be read either way."""
    date_order: DateOrder | None = None
    """The order of dates such as 01/02/2024, where they could be read either way."""
    encoding: str | None = None
    """The code page, such as cp1250, of text files that are not Unicode."""
