"""TFRecord files of `tf.Example`, decoded without TensorFlow."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import IO

import google_crc32c
import numpy as np
import pyarrow as pa

from ... import limits
from ...cells.texts import compute
from ...frame import Declared, Frame
from ...sources.files import open_bytes, open_stored
from ..blocks import Span, read_span
from .typed_fields import record_frame

_HEADER = struct.Struct("<QI")
_CHECKSUM_BYTES = 4


def is_header(start: bytes) -> bool:
    return len(start) == _HEADER.size and _checksum(start[:8]) == start[8:]


def frames(path: Path, span: Span | None) -> Iterator[Frame]:
    held, size = [], 0
    for record in _records(io.BytesIO(read_span(path, span)) if span else open_bytes(path), path):
        held.append(record)
        size += len(record)
        if size >= limits.BATCH_BYTES or len(held) >= limits.BATCH_ROWS:
            yield _frame(held)
            held, size = [], 0
    if held:
        yield _frame(held)


def spans(path: Path, size: int) -> list[Span]:
    """Hops from header to header. Damage is left for the piece that holds it to name."""
    total, cuts = path.stat().st_size, [0]
    with open_stored(path) as file:
        while len(header := file.read(_HEADER.size)) == _HEADER.size:
            end = file.tell() + _HEADER.unpack(header)[0] + _CHECKSUM_BYTES
            if end >= total:
                break
            file.seek(end)
            if end - cuts[-1] >= size:
                cuts.append(end)
    return list(pairwise([*cuts, total]))


def _records(file: IO[bytes], path: Path) -> Iterator[bytes]:
    with file:
        number = 0
        while header := file.read(_HEADER.size):
            number += 1
            if not is_header(header):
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


def _frame(records: list[bytes]) -> Frame:
    from tfx_bsl.coders import example_coder

    try:
        batch = example_coder.ExamplesToRecordBatchDecoder().DecodeBatch(records)
    except RuntimeError as error:
        raise ValueError(
            f"its records are not tf.Example with one type a field ({error})"
        ) from None
    fields = zip(batch.schema.names, map(_unwrapped, batch.columns), strict=True)
    return record_frame(fields, "TFRecord", Declared(strings=True), sparse=True)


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
