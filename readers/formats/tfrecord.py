"""TFRecord files of `tf.Example`, read without TensorFlow.

TFX-BSL decodes the examples. Its reader of the framing around them needs Beam, so that is here.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import IO

import google_crc32c
import numpy as np
import pyarrow as pa

from .. import limits
from ..cells.arrow import compute
from ..column_names import column_names
from ..frame import FileMetadata, Frame, ReadHints
from ..sources.files import open_stored
from .ranges import Span, open_span

_HEADER = struct.Struct("<QI")
_CHECKSUM_BYTES = 4


def is_tfrecord(start: bytes) -> bool:
    """Whether these 12 bytes are a record's length and the checksum of it."""
    return len(start) == _HEADER.size and _checksum(start[:8]) == start[8:]


def frames(path: Path, encoding: str, hints: ReadHints, span: Span | None) -> Iterator[Frame]:
    """Reads the records in a range of bytes, or all of them."""
    from tfx_bsl.coders.example_coder import ExamplesToRecordBatchDecoder

    for records in limits.chunked(_records(open_span(path, span), path), limits.BATCH_ROWS, len):
        try:
            batch = ExamplesToRecordBatchDecoder().DecodeBatch(records)
        except RuntimeError as error:
            message = f"its records are not tf.Example with one type a field ({error})"
            raise ValueError(message) from None
        names, cells = column_names(batch.schema.names), map(_unwrapped, batch.columns)
        columns, read_as = dict(zip(names, cells, strict=True)), {"format": "TFRecord"}
        yield Frame(columns, sparse=True, metadata=FileMetadata(strings=True), read_as=read_as)


def spans(path: Path, encoding: str, hints: ReadHints, count: int) -> list[Span]:
    """Ranges of bytes, found by hopping from header to header. Reading them names any damage."""
    total, cuts = path.stat().st_size, [0]
    with open_stored(path) as file:
        while len(header := file.read(_HEADER.size)) == _HEADER.size:
            end = file.tell() + _HEADER.unpack(header)[0] + _CHECKSUM_BYTES
            if end >= total:
                break
            file.seek(end)
            if end - cuts[-1] >= total / count:
                cuts.append(end)
    return list(pairwise([*cuts, total]))


def _records(file: IO[bytes], path: Path) -> Iterator[bytes]:
    with file:
        number = 0
        while header := file.read(_HEADER.size):
            number += 1
            if not is_tfrecord(header):
                raise ValueError(f"record {number} is damaged")
            size, _ = _HEADER.unpack(header)
            limits.check("The size of a record", size, limits.ROW_BYTES, f"Mend {path}.")
            record = file.read(size)
            if file.read(_CHECKSUM_BYTES) != _checksum(record):
                raise ValueError(f"record {number} is damaged or cut short")
            yield record


def _checksum(data: bytes) -> bytes:
    crc = google_crc32c.value(data)
    return struct.pack("<I", (((crc >> 15) | (crc << 17)) + 0xA282EAD8) & 0xFFFFFFFF)


def _unwrapped(lists: pa.Array) -> pa.Array:
    """In a `tf.Example` a single value is a list of one, and text is bytes."""
    if pa.types.is_null(lists.type):
        return lists
    lengths = compute.list_value_length(lists).fill_null(0).to_numpy()
    if lengths.max() > 1:
        return lists
    values = lists.flatten().take(pa.array(np.cumsum(lengths) - 1, mask=lengths == 0))
    if pa.types.is_large_binary(values.type):
        with suppress(pa.ArrowInvalid):
            return values.cast(pa.string())
    return values
