"""Parquet, a row group at a time, and Arrow's own files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.ipc
import pyarrow.parquet
import pyarrow_hotfix  # noqa: F401  Without it, pyarrow before 14 unpickles a type that a file names.

from .. import limits
from ..cells import texts
from ..frame import Declared, Frame
from ..names import column_names
from ..sources.files import open_seekable
from .records.typed_fields import record_frame

PROBED_ROWS = 16
QUERY_KEY = b"diabolo.query"
"""In the metadata of a query's result: the query."""


def frames(path: Path, span: tuple[int, int] | None) -> Iterator[Frame]:
    with open_seekable(path) as stream:
        file = pyarrow.parquet.ParquetFile(stream)
        limits.check_columns(path, file.metadata.num_columns)
        schema = file.schema_arrow
        query = (schema.metadata or {}).get(QUERY_KEY)
        first_rows, declared = _row_bytes(file), _declared(schema)
        for index in range(*span) if span else range(file.num_row_groups):
            group = file.metadata.row_group(index)
            row_bytes = max(1, first_rows, group.total_byte_size // max(1, group.num_rows))
            by_size = 2 * limits.BATCH_BYTES // row_bytes
            rows = max(1, min(limits.batch_rows(group.num_columns), by_size))
            for batch in file.iter_batches(rows, [index], use_threads=False):
                frame = _frame(batch, declared, "Parquet", path)
                yield replace(frame, read_as={"query": query.decode()}) if query else frame


def feather_frames(path: Path) -> Iterator[Frame]:
    with open_seekable(path) as stream:
        file = pyarrow.ipc.open_file(stream)
        for index in range(file.num_record_batches):
            try:
                batch = file.get_batch(index)
            except pa.ArrowMemoryError:
                raise ValueError(f"batch {index + 1} claims more memory than there is") from None
            batch.validate(full=True)  # Arrow trusts the file's offsets.
            yield _frame(batch, _declared(file.schema), "Feather", path)


def _frame(batch: pa.RecordBatch, declared: Declared, format_name: str, path: Path) -> Frame:
    longest = max(map(texts.longest, batch.columns), default=0)
    limits.check(f"The size of a cell in {path}", longest, limits.ROW_BYTES, "Cut it.")
    fields = zip(batch.schema.names, batch.columns, strict=True)
    return record_frame(fields, format_name, declared)


def _declared(schema: pa.Schema) -> Declared:
    """Only pandas' own note shows that a column of numbers was a category."""
    try:
        note = schema.pandas_metadata or {"index_columns": [], "columns": []}
        index = [name for name in note["index_columns"] if isinstance(name, str)]
        categories = [c["field_name"] for c in note["columns"] if c["pandas_type"] == "categorical"]
    except (KeyError, TypeError):
        index, categories = [], []
    categories += [field.name for field in schema if pa.types.is_dictionary(field.type)]
    return Declared(True, tuple(column_names(sorted(set(categories)))), tuple(column_names(index)))


def _row_bytes(file: pyarrow.parquet.ParquetFile) -> int:
    """Of the first rows. The file's own sizes count a cell only once, however often it repeats."""
    if file.metadata.num_rows <= PROBED_ROWS:
        return 0
    first = next(file.iter_batches(PROBED_ROWS, use_threads=False), None)
    return (
        sum(texts.to_arrow(cells).nbytes for cells in first.columns) // len(first) if first else 0
    )


def row_groups(path: Path) -> int:
    with open_seekable(path) as stream:
        return pyarrow.parquet.ParquetFile(stream).num_row_groups
