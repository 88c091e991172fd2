"""Files of one array: NumPy's `.npy`, and IDX, which is MNIST's format.

`numpy.load` would hold the whole array or map it, and a map kills the process if the file shrinks.
So NumPy reads the header, and the rows are read here a batch at a time.
"""

import math
import struct
from collections.abc import Iterator
from pathlib import Path
from tokenize import TokenError
from typing import IO, NamedTuple

import numpy as np

from ...schemas.errors import InputError
from .. import limits
from ..sources.files import is_seekable, open_bytes
from .ranges import Span, even_spans

MAGIC = b"\x93NUMPY"
IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


class Header(NamedTuple):
    """What a file says of its array."""

    shape: tuple[int, ...]
    fortran_order: bool
    dtype: np.dtype

    @property
    def nbytes(self) -> int:
        """The size of the array's data."""
        return math.prod(self.shape) * self.dtype.itemsize


def is_array_file(start: bytes) -> bool:
    """Whether a file that starts with these bytes is `.npy` or IDX."""
    is_idx = len(start) > 4 and start[:2] == b"\0\0" and start[2] in IDX_TYPES and 0 < start[3] < 5
    return is_idx or start.startswith(MAGIC)


def read_batches(path: Path, span: Span | None) -> Iterator[np.ndarray]:
    """Yields the span's rows a batch at a time. A compressed file is one batch."""
    with open_bytes(path) as file:
        header = read_header(file, path)
        if not is_seekable(path) or not (header.shape and header.nbytes):
            yield read_whole(file, path)
            return
        offset, max_rows = file.tell(), limits.batch_rows(math.prod(header.shape[1:]))
        if offset + header.nbytes > path.stat().st_size:
            raise ValueError(f"{path.name} is cut short")
        for rows in even_spans(*span or (0, header.shape[0]), max_rows):
            yield _rows(file, header, offset, rows)


def read_whole(file: IO[bytes], path: Path) -> np.ndarray:
    """The array of an open file. Its size is checked before any memory is taken for it."""
    header = read_header(file, path)
    check_size(header.nbytes, path)
    data = file.read(header.nbytes + 1)  # To the end, where a compressed file has its checksum.
    if len(data) < header.nbytes:
        raise ValueError(f"{path.name} is cut short")
    return np.ndarray(header.shape, header.dtype, data, order="F" if header.fortran_order else "C")


def read_header(file: IO[bytes], path: Path) -> Header:
    """Reads the header from the file's start, and leaves the file at its data."""
    file.seek(0)
    if not is_array_file(start := file.read(8)):
        raise ValueError(f"{path.name} has no header of an array")
    try:
        if not start.startswith(MAGIC):
            shape = struct.unpack(f">{start[3]}I", start[4:] + file.read(4 * start[3] - 4))
            return Header(shape, False, np.dtype(IDX_TYPES[start[2]]))
        npy = np.lib.format
        read = npy.read_array_header_1_0 if start[6:] == b"\1\0" else npy.read_array_header_2_0
        header = Header(*read(file))
    except (SyntaxError, TokenError, struct.error):
        raise ValueError("its header is damaged") from None
    if header.dtype.hasobject:
        raise InputError(
            f"{path} holds pickled Python objects, which are never loaded. "
            "Save arrays of numbers or strings, or save the table as CSV or Parquet."
        )
    return header


def check_size(size: int, path: Path) -> None:
    """Refuses an array of this many bytes if it is too large to hold whole."""
    limits.check(f"The unpacked size of {path}", size, limits.WHOLE_BYTES, "Save it as plain .npy.")


def _rows(file: IO[bytes], header: Header, offset: int, rows: Span) -> np.ndarray:
    """The rows lie in one run of bytes, or in Fortran order in one run for each column."""
    (total, *shape), (start, stop) = header.shape, rows
    runs = math.prod(shape) if header.fortran_order else 1
    step = header.nbytes // total // runs
    data = bytearray()
    for run in range(runs):
        file.seek(offset + (run * total + start) * step)
        data += file.read((stop - start) * step)
    order = "F" if header.fortran_order else "C"
    return np.frombuffer(data, header.dtype).reshape((stop - start, *shape), order=order)
