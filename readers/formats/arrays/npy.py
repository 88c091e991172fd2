"""NumPy's own files. No memory map: it kills the process if the file shrinks meanwhile."""

import math
import zipfile
from collections.abc import Iterator
from pathlib import Path
from tokenize import TokenError
from typing import IO, NamedTuple

import numpy as np

from ....schemas.errors import InputError
from ... import limits
from ...sources.files import check_unpacked_size, is_seekable, open_bytes, open_seekable
from ..blocks import Span, even_spans

MAGIC = b"\x93NUMPY"


class Header(NamedTuple):
    shape: tuple[int, ...]
    by_column: bool
    dtype: np.dtype

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


def parts(path: Path, span: Span | None) -> Iterator[np.ndarray]:
    """A batch of rows at a time, unless the file is compressed."""
    with open_bytes(path) as file:
        header = read_header(file, path)
        if not is_seekable(path) or not (header.shape and header.size):
            yield _whole(file, path)
            return
        offset, most = file.tell(), limits.batch_rows(math.prod(header.shape[1:]))
        if offset + header.size > path.stat().st_size:
            raise ValueError(f"{path.name} is cut short")
        for rows in even_spans(*span or (0, header.shape[0]), most):
            yield _rows(file, header, offset, rows)


def archive(path: Path) -> dict[str, np.ndarray]:
    check_unpacked_size(path, limits.WHOLE_BYTES)
    with open_seekable(path) as file, zipfile.ZipFile(file) as packed:
        members = [name for name in packed.namelist() if name.endswith(".npy")]
        return {name.removesuffix(".npy"): _whole(packed.open(name), path) for name in members}


def read_header(file: IO[bytes], path: Path) -> Header:
    npy = np.lib.format
    is_first_version = npy.read_magic(file) == (1, 0)
    read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    try:
        header = Header(*read(file))
    except (SyntaxError, TokenError):
        raise ValueError("its header is damaged") from None
    if header.dtype.hasobject:
        raise InputError(
            f"{path} holds pickled Python objects, which are never loaded. "
            "Save arrays of numbers or strings, or save the table as CSV or Parquet."
        )
    return header


def check_size(size: int, path: Path) -> None:
    limits.check(f"The unpacked size of {path}", size, limits.WHOLE_BYTES, "Save it as plain .npy.")


def _rows(file: IO[bytes], header: Header, offset: int, rows: Span) -> np.ndarray:
    """They lie in one run of bytes, or in one for each column."""
    (total, *shape), (start, stop) = header.shape, rows
    runs = math.prod(shape) if header.by_column else 1
    step = header.size // total // runs
    data = bytearray()
    for run in range(runs):
        file.seek(offset + (run * total + start) * step)
        data += file.read((stop - start) * step)
    order = "F" if header.by_column else "C"
    return np.frombuffer(data, header.dtype).reshape((stop - start, *shape), order=order)


def _whole(file: IO[bytes], path: Path) -> np.ndarray:
    file.seek(0)
    header = read_header(file, path)
    check_size(header.size, path)
    data = file.read(header.size + 1)  # To the end, where a compressed file has its checksum.
    if len(data) < header.size:
        raise ValueError(f"{path.name} is cut short")
    return np.ndarray(header.shape, header.dtype, data, order="F" if header.by_column else "C")
