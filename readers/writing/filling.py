"""Puts a model's values into the holes of a table, and leaves every other cell as it was."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...schemas.dataset import Dataset, Feature
from ...schemas.errors import InputError
from ..batching.originals import OriginalBatch
from ..cells import arrow, numbers, parsing, values
from ..cells.arrow import compute
from ..column_names import column_names, listing, quote
from ..frame import Column
from .restoring import Tensors, feature_columns, raw_cells
from .tables import as_arrow, as_text, escape_formulas


class Patch(NamedTuple):
    """New cells for some rows of a column."""

    name: str
    """The column's name in the data."""
    rows: np.ndarray
    cells: pa.Array
    """In the column's own type, unless that cannot hold them."""


@dataclass(frozen=True)
class Filled:
    """Some rows as they were read, and what the `impute` signature made of them."""

    batch: OriginalBatch
    outputs: Tensors
    dataset: Dataset

    def __len__(self) -> int:
        return len(self.batch)

    def as_text(self) -> dict[str, pa.Array]:
        """Every column as a CSV file is to hold it.

        A cell of delimited text stays as it was, even if it looks like a formula, since it was in
        such a file already. Any other text is marked as text.
        """
        if "separator" in self.batch.frame.read_as:
            return self._patched(_safe_text)
        columns = self._patched()
        names = escape_formulas(pa.array(list(columns))).to_pylist()
        return dict(zip(names, map(_safe_text, columns.values()), strict=True))

    def as_typed(self) -> dict[str, pa.Array]:
        """Every column in its own type. Inputs that are numbers written as text become numbers."""
        columns = self._patched()
        for feature in self.dataset.features:
            name = self.batch.own_names.get(feature.name, feature.name)
            form = self.dataset.reading.spelling(feature.name)
            is_number = feature.is_number and form.form == "number" and not feature.ignored
            if is_number and arrow.is_text(columns[name]):
                frame = replace(self.batch.frame, columns=columns)
                columns[name] = pa.array(
                    parsing.parse_column(frame, name, form, self.dataset.missing), from_pandas=True
                )
        return columns

    def as_array(self) -> np.ndarray:
        """Every column side by side, in the shape of the data's rows."""
        columns = self.as_typed()
        beside = self.batch.frame.roles.values()  # Such as an array's labels, from another file.
        parts = [_as_numbers(name, cells) for name, cells in columns.items() if name not in beside]
        array, shape = np.column_stack(parts), self.batch.frame.array_shape
        return array.reshape(len(array), *shape) if shape else array

    def into(self, table: Any, start: int = 0) -> None:
        """Fills the DataFrame that these rows were read from, in which they begin at `start`."""
        places = {name: place for place, name in enumerate(column_names(table.columns))}
        for name, rows, cells in self._patches():
            if name in places:
                column, new = table.iloc[:, places[name]], cells.to_pandas()
                table.isetitem(places[name], _with_cells(column, rows + start, new))

    def _patched(
        self, adapt: Callable[[pa.Array], pa.Array] = lambda cells: cells
    ) -> dict[str, pa.Array]:
        """`adapt` is applied to the new cells."""
        columns = {name: _arrow(column) for name, column in self._columns().items()}
        for name, rows, cells in self._patches():
            columns[name] = _replaced(columns[name], rows, adapt(cells))
        return columns

    def _columns(self) -> dict[str, Column]:
        """A sparse format leaves out an input that is empty in all of these rows."""
        frame, names = self.batch.frame, self.batch.own_names
        absent = (f.name for f in self.dataset.features if not (f.ignored or f.name in names))
        implied = frame.roles.get("split_column")  # By the file's name.
        columns = {name: cells for name, cells in frame.columns.items() if name != implied}
        return columns | {name: np.full(len(self), frame.absent) for name in absent}

    def _patches(self) -> Iterator[Patch]:
        columns = self._columns()
        for feature in (f for f in self.dataset.features if not (f.ignored or f.is_image)):
            old, new = (
                raw_cells(t, feature, self.dataset) for t in (self.batch.tensors, self.outputs)
            )
            is_filled = old != new if feature.is_string else (old != new) & ~np.isnan(new)
            rows = np.flatnonzero(is_filled.reshape(len(self), -1).any(axis=1))
            if not len(rows):
                continue
            for name, cells in feature_columns(feature.name, new[rows], self.dataset).items():
                own = self.batch.own_names.get(name, name)
                if own not in columns:
                    continue
                column, kept = _arrow(columns[own]), np.full(len(rows), True)
                if feature.is_vector:
                    exact = parsing.parse_vectors(self.batch.frame, own, *feature.shape)[rows]
                    spelt = numbers.floats(as_text(pa.array(cells.ravel()))).reshape(cells.shape)
                    cells = np.where(is_filled[rows], spelt, exact)
                elif name != feature.name:  # The times of day beside a column of dates.
                    kept = arrow.is_missing(arrow.trimmed(column), self.dataset.missing)[rows]
                spelt = _in_type_of(column, as_arrow(cells[kept]), feature, self.dataset)
                yield Patch(own, rows[kept], spelt)


def _arrow(column: Column) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    if values.is_numeric(column):
        return as_arrow(column)
    cells = arrow.to_arrow(column)
    return pa.nulls(len(cells)) if cells.null_count == len(cells) else cells


def _in_type_of(column: pa.Array, cells: pa.Array, feature: Feature, dataset: Dataset) -> pa.Array:
    """By way of text, so that float32's 0.1 becomes float64's, and the category "7" a number."""
    wanted = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    text, form = as_text(cells), dataset.reading.spelling(feature.name)
    if pa.types.is_null(wanted):
        wanted = pa.float64() if pa.types.is_floating(cells.type) else cells.type
    if pa.types.is_string(wanted) or pa.types.is_large_string(wanted):
        if feature.is_number and form.style == ",":
            text = compute.replace_substring(text, ".", ",")
        if form.unit:
            text = compute.binary_join_element_wise(text, form.unit, " ")
        return text.cast(wanted)
    with suppress(pa.ArrowException):
        if feature.is_vector:
            return cells.cast(pa.list_(wanted.value_type)).cast(wanted)
        if pa.types.is_duration(wanted):
            microseconds = np.round(numbers.floats(cells) * 1e6).astype("m8[us]")
            return pa.array(microseconds).cast(wanted, safe=False)
        if pa.types.is_time(wanted):
            moments = compute.binary_join_element_wise("1970-01-01", text, " ")
            return moments.cast(pa.timestamp("s")).cast(wanted)
        if pa.types.is_timestamp(wanted) and cells.type == pa.date32():
            return cells.cast(pa.timestamp("s")).cast(wanted)
        if pa.types.is_temporal(wanted) and pa.types.is_temporal(cells.type):
            return cells.cast(wanted, safe=False)
        if pa.types.is_integer(wanted) and not pa.types.is_integer(cells.type):
            return compute.round(text.cast(pa.float64())).cast(wanted)
        if pa.types.is_decimal(wanted):
            return text.cast(pa.float64()).cast(wanted)
        return text.cast(wanted)
    return cells


def _replaced(column: pa.Array, rows: np.ndarray, cells: pa.Array) -> pa.Array:
    if isinstance(column, pa.DictionaryArray):
        plain = _replaced(column.dictionary_decode(), rows, cells)
        known = pa.concat_arrays([column.dictionary.cast(plain.type), plain.drop_null()]).unique()
        indices = compute.index_in(plain, known)
        return pa.DictionaryArray.from_arrays(indices, known, ordered=column.type.ordered)
    if column.null_count == len(column):
        column = pa.nulls(len(column), cells.type)
    elif column.type != cells.type:
        column, cells = as_text(column), as_text(cells)
    sources = np.arange(len(column))
    sources[rows] = len(column) + np.arange(len(rows))
    return pa.concat_arrays([column, cells]).take(sources)


def _with_cells(column: Any, rows: np.ndarray, new: Any) -> Any:
    """A pandas Series with these cells replaced. It keeps its dtype wherever that holds them."""
    if hasattr(column, "cat"):
        column = column.cat.add_categories(list(set(new) - set(column.cat.categories)))
    cells = column.to_numpy(object, copy=True)
    cells[rows] = new.to_numpy(object)
    filled = type(column)(cells, column.index, object)
    is_text_among_numbers = column.dtype.kind != "O" and isinstance(new.iloc[0], str)
    with suppress(TypeError, ValueError):
        return filled if is_text_among_numbers else filled.astype(column.dtype)
    return filled.infer_objects()


def _safe_text(cells: pa.Array) -> pa.Array:
    is_typed = numbers.is_typed(cells) or pa.types.is_temporal(cells.type)
    return as_text(cells) if is_typed else escape_formulas(as_text(cells))


def _as_numbers(name: str, cells: pa.Array) -> np.ndarray:
    if (lists := parsing.as_lists(cells)) is not None:
        return lists.flatten().to_numpy(zero_copy_only=False).reshape(len(cells), -1)
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return cells.to_numpy(zero_copy_only=False)
    try:
        return numbers.floats(cells)
    except pa.ArrowException:
        raise InputError(
            f"A .npy file cannot hold the column {quote(name)}. Write .csv or .parquet."
        ) from None


def under_one_header(parts: Iterator[dict[str, pa.Array]]) -> Iterator[dict[str, pa.Array]]:
    """Gives every part the columns of the first, which files of one folder need not share."""
    first: dict[str, pa.Array] = {}
    for part in parts:
        first = first or part
        if extra := listing(name for name in part if name not in first):
            raise InputError(
                f"Later rows have {extra}, which the first rows lack and the output would lose. "
                "Fill the files one at a time, or give all rows the same columns."
            )
        rows = len(next(iter(part.values())))
        yield {name: part.get(name, pa.nulls(rows, own.type)) for name, own in first.items()}
