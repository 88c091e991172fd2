"""Parquet, a row group at a time."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from .. import limits
from ..files import open_bytes
from ..frame import Frame
from .records import record_frame


def frames(path: Path, span: tuple[int, int] | None) -> Iterator[Frame]:
    with open_bytes(path) as stream:
        file = pyarrow.parquet.ParquetFile(stream)
        limits.check_columns(path, file.metadata.num_columns)
        for index in range(*span) if span else range(file.num_row_groups):
            group = file.metadata.row_group(index)
            by_size = group.num_rows * 2 * limits.BATCH_BYTES // max(1, group.total_byte_size)
            rows = max(1, min(limits.batch_rows(group.num_columns), by_size))
            try:
                for batch in file.iter_batches(rows, [index], use_threads=False):
                    fields = zip(batch.schema.names, batch.columns, strict=True)
                    yield record_frame(fields, "Parquet")
            except pa.ArrowNotImplementedError as error:
                raise ValueError(error) from None


def row_groups(path: Path) -> int:
    with open_bytes(path) as stream:
        return pyarrow.parquet.ParquetFile(stream).num_row_groups
