"""Writes columns to CSV or Parquet."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from ..cells import arrow
from ..cells.arrow import compute
from .restoring import Columns

# Spreadsheets in East Asia take the full-width signs too.
_FORMULA = r"^([\s\p{Z}]*[-=+@\x{ff0d}\x{ff1d}\x{ff0b}\x{ff20}]|[\t\r])"
_NUMBER = r"^[-+]?\d+(\.\d+)?$"


def write_table(
    file: IO[bytes], parts: Iterator[Columns], suffix: str, metadata: Mapping[str, str]
) -> None:
    """Writes each part's columns as further rows, in the format of `suffix`."""
    tables = (_table(columns, suffix == ".csv") for columns in parts)
    first = next(tables, pa.table({}))
    writer_type = pyarrow.csv.CSVWriter if suffix == ".csv" else pyarrow.parquet.ParquetWriter
    schema = first.schema.with_metadata(metadata)
    with writer_type(file, schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(schema))


def _table(columns: Columns, for_csv: bool) -> pa.Table:
    """A table has no place for an image beside other columns: those go to a folder."""
    arrays = {name: _array(cells) for name, cells in columns.items() if cells.ndim < 3}
    if not for_csv:
        return pa.table(arrays)
    names = _escape_formulas(pa.array(list(arrays), pa.string())).to_pylist()
    return pa.table([_csv_cells(array) for array in arrays.values()], names)


def _array(cells: np.ndarray) -> pa.Array:
    if cells.ndim == 2:
        offsets = np.arange(len(cells) + 1, dtype=np.int32) * cells.shape[1]
        return pa.ListArray.from_arrays(offsets, cells.reshape(-1))
    return arrow.to_arrow(cells) if cells.dtype.kind in "OSU" else pa.array(cells, from_pandas=True)


def _csv_cells(cells: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(cells.type) and cells.type.tz:
        return cells.cast(pa.timestamp("s", cells.type.tz))
    if isinstance(cells, pa.ListArray):
        numbers = compute.binary_join(cells.cast(pa.list_(pa.string())), ", ")
        return compute.binary_join_element_wise("[", numbers, "]", "")
    is_string = arrow.is_text(cells) or arrow.is_bytes(cells)
    return _escape_formulas(cells.cast(pa.string())) if is_string else cells


def _escape_formulas(text: pa.Array) -> pa.Array:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    is_formula = arrow.matches(text, _FORMULA)
    if not is_formula.any():
        return text
    marked = compute.binary_join_element_wise("'", text, "")
    return compute.if_else(is_formula & ~arrow.matches(text, _NUMBER), marked, text)
