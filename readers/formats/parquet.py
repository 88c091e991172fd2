"""Parquet, a row group at a time, and Feather, which is Arrow's own file."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.ipc
import pyarrow.parquet
import pyarrow_hotfix  # noqa: F401  Without it, pyarrow before 14 unpickles a type that a file names.

from ...schemas.queries import QUERY_KEY
from .. import limits
from ..cells import arrow
from ..column_names import column_names
from ..frame import FileMetadata, Frame, ReadHints
from ..sources.files import open_seekable
from .ranges import Span, equal_parts

PROBED_ROWS = 16
FEATHER_MAGIC = b"ARROW1\0"


def frames(path: Path, encoding: str, hints: ReadHints, span: Span | None) -> Iterator[Frame]:
    """Reads a Parquet file's row groups in the span, or all of a Feather file."""
    with open_seekable(path) as stream:
        if stream.read(len(FEATHER_MAGIC)) == FEATHER_MAGIC:
            yield from _feather_frames(pyarrow.ipc.open_file(stream), path)
        else:
            yield from _parquet_frames(pyarrow.parquet.ParquetFile(stream), path, span)


def spans(path: Path, encoding: str, hints: ReadHints, count: int) -> list[Span]:
    """Ranges of a Parquet file's row groups."""
    with open_seekable(path) as stream:
        if stream.read(len(FEATHER_MAGIC)) == FEATHER_MAGIC:
            return []
        return equal_parts(pyarrow.parquet.ParquetFile(stream).num_row_groups, count)


def _parquet_frames(
    file: pyarrow.parquet.ParquetFile, path: Path, span: Span | None
) -> Iterator[Frame]:
    limits.check_columns(path, file.metadata.num_columns)
    query = (file.schema_arrow.metadata or {}).get(QUERY_KEY)
    read_as = {"query": query.decode()} if query else {"format": "Parquet"}
    first_rows, metadata = _row_bytes(file), _metadata(file.schema_arrow)
    for index in range(*span) if span else range(file.num_row_groups):
        group = file.metadata.row_group(index)
        row_bytes = max(1, first_rows, group.total_byte_size // max(1, group.num_rows))
        by_size = 2 * limits.BATCH_BYTES // row_bytes
        rows = max(1, min(limits.batch_rows(group.num_columns), by_size))
        for batch in file.iter_batches(rows, [index], use_threads=False):
            yield Frame(_columns(batch, path), metadata=metadata, read_as=read_as)


def _feather_frames(file: pyarrow.ipc.RecordBatchFileReader, path: Path) -> Iterator[Frame]:
    metadata = _metadata(file.schema)
    for index in range(file.num_record_batches):
        try:
            batch = file.get_batch(index)
        except pa.ArrowMemoryError:
            raise ValueError(f"batch {index + 1} claims more memory than there is") from None
        batch.validate(full=True)  # Arrow trusts the file's offsets.
        yield Frame(_columns(batch, path), metadata=metadata, read_as={"format": "Feather"})


def _columns(batch: pa.RecordBatch, path: Path) -> dict[str, pa.Array]:
    """The batch's columns, with a struct's fields as columns such as `user.age`."""
    longest = max(map(arrow.max_cell_bytes, batch.columns), default=0)
    limits.check(f"The size of a cell in {path}", longest, limits.ROW_BYTES, "Cut it.")
    table = pa.Table.from_batches([batch])
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    cells = (column.chunk(0) for column in table.columns)
    return dict(zip(column_names(table.column_names), cells, strict=True))


def _metadata(schema: pa.Schema) -> FileMetadata:
    """Only pandas' metadata shows that a column of numbers was a category or the index."""
    try:
        note = schema.pandas_metadata or {"index_columns": [], "columns": []}
        index = [name for name in note["index_columns"] if isinstance(name, str)]
        categories = [c["field_name"] for c in note["columns"] if c["pandas_type"] == "categorical"]
    except (KeyError, TypeError):
        index, categories = [], []
    categories += [field.name for field in schema if pa.types.is_dictionary(field.type)]
    categories = column_names(sorted(set(categories)))
    return FileMetadata(strings=True, categories=(*categories,), index=(*column_names(index),))


def _row_bytes(file: pyarrow.parquet.ParquetFile) -> int:
    """The size of one of the first rows. The file's own sizes count a repeated cell only once."""
    if file.metadata.num_rows <= PROBED_ROWS:
        return 0
    first = next(file.iter_batches(PROBED_ROWS, use_threads=False), None)
    return sum(arrow.to_arrow(c).nbytes for c in first.columns) // len(first) if first else 0
