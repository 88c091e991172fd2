"""Writes columns to CSV or Parquet."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import IO, Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from ...schemas.errors import InputError
from ..cells import arrow, numbers
from ..cells.arrow import compute
from .restoring import Columns

# Spreadsheets in East Asia take the full-width signs too.
_FORMULA = r"^([\s\p{Z}]*[-=+@\x{ff0d}\x{ff1d}\x{ff0b}\x{ff20}]|[\t\r])"
_NUMBER = r"^[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?$"


def write_table(
    file: IO[bytes], parts: Iterator[Columns], suffix: str, metadata: Mapping[str, str]
) -> None:
    """Writes each part's columns as further rows, in the format of `suffix`."""
    tables = (_table(columns, suffix == ".csv") for columns in parts)
    writer_type = pyarrow.csv.CSVWriter if suffix == ".csv" else pyarrow.parquet.ParquetWriter
    _write_tables(writer_type, file, tables, metadata)


def write_lines(file: IO[bytes], parts: Iterator[tuple[Columns, bool]]) -> None:
    """Writes each part at once: as JSON lines where it comes with True, and else as CSV."""
    for number, (columns, as_json) in enumerate(parts):
        table = _table(columns, for_csv=not as_json)
        if as_json:
            file.write(b"".join(orjson.dumps(row, str) + b"\n" for row in table.to_pylist()))
        else:
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=not number))
        file.flush()


def write_text(file: IO[bytes], parts: Iterator[Mapping[str, pa.Array]]) -> None:
    """Writes columns of text as CSV. Arrow's writer would put every cell in quotes."""
    for number, columns in enumerate(parts):
        if not number:
            file.write(_csv_lines([pa.array([name]) for name in columns]))
        file.write(_csv_lines(list(columns.values())))


def write_parquet(
    file: IO[bytes], parts: Iterator[Mapping[str, pa.Array]], metadata: Mapping[str, str]
) -> None:
    """Writes Arrow's columns as they are."""
    _write_tables(pyarrow.parquet.ParquetWriter, file, map(pa.table, parts), metadata)


def _write_tables(
    writer_type: Any, file: IO[bytes], tables: Iterator[pa.Table], metadata: Mapping[str, str]
) -> None:
    first = next(tables, pa.table({}))
    schema = first.schema.with_metadata(metadata)
    with writer_type(file, schema) as writer:
        for table in chain([first], tables):
            try:
                writer.write_table(table.cast(schema))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                raise InputError(
                    f"A column has another type in later rows than in the first: {error}. "
                    "Write .csv, which takes any."
                ) from None


def _csv_lines(columns: list[pa.Array]) -> bytes:
    cells = []
    for column in (column.fill_null("") for column in columns):
        needs_quotes = arrow.matches(column, r'[",\r\n]')
        if needs_quotes.any():
            doubled = compute.replace_substring(column, '"', '""')
            quoted = compute.binary_join_element_wise('"', doubled, '"', "")
            column = compute.if_else(needs_quotes, quoted, column)
        cells.append(column)
    lines = compute.binary_join_element_wise(*cells, ",")
    return "".join(f"{line}\n" for line in lines.to_pylist()).encode()


def _table(columns: Columns, for_csv: bool) -> pa.Table:
    """A table has no place for an image beside other columns: those go to a folder."""
    arrays = {name: as_arrow(cells) for name, cells in columns.items() if cells.ndim < 3}
    if not for_csv:
        return pa.table(arrays)
    names = escape_formulas(pa.array(list(arrays), pa.string())).to_pylist()
    return pa.table([_csv_cells(array) for array in arrays.values()], names)


def as_arrow(cells: np.ndarray) -> pa.Array:
    """A column of results. Each row of a matrix becomes a list."""
    if cells.ndim == 2:
        offsets = np.arange(len(cells) + 1, dtype=np.int32) * cells.shape[1]
        return pa.ListArray.from_arrays(offsets, cells.reshape(-1))
    return arrow.to_arrow(cells) if cells.dtype.kind in "OSU" else pa.array(cells, from_pandas=True)


def as_text(cells: pa.Array) -> pa.Array:
    """The cells as a CSV file spells them, with nulls kept."""
    cells = arrow.to_arrow(cells)
    if pa.types.is_timestamp(cells.type):
        with suppress(pa.ArrowInvalid):  # Fractions of a second stay where there are any.
            cells = cells.cast(pa.timestamp("s", cells.type.tz))
    if isinstance(cells, pa.ListArray):
        joined = compute.binary_join(cells.cast(pa.list_(pa.string())), ", ")
        return compute.binary_join_element_wise("[", joined, "]", "")
    if pa.types.is_duration(cells.type) or pa.types.is_nested(cells.type):
        return pa.array([None if cell is None else str(cell) for cell in cells.to_pylist()])
    if arrow.is_text(cells):
        return cells
    text = compute.if_else(cells.is_null(), None, arrow.trimmed(cells))
    if pa.types.is_floating(cells.type) and (is_long := arrow.matches(text, r"e\+1[0-7]$")).any():
        digits = text.cast(pa.float64()).cast(pa.int64(), safe=False).cast(pa.string())
        is_whole = numbers.floats(cells) % 1 == 0
        return compute.if_else(is_long & is_whole, digits, text)
    return text


def _csv_cells(cells: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(cells.type) and cells.type.tz:
        return cells.cast(pa.timestamp("s", cells.type.tz))
    if isinstance(cells, pa.ListArray):
        return as_text(cells)
    is_string = arrow.is_text(cells) or arrow.is_bytes(cells)
    return escape_formulas(cells.cast(pa.string())) if is_string else cells


def escape_formulas(text: pa.Array) -> pa.Array:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    is_formula = arrow.matches(text, _FORMULA)
    if not is_formula.any():
        return text
    marked = compute.binary_join_element_wise("'", text, "")
    return compute.if_else(is_formula & ~arrow.matches(text, _NUMBER), marked, text)
