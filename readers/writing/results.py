"""Results to files, which appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np

from ...schemas.dataset import Dataset
from ...schemas.errors import DiaboloError, InputError
from ..batch import Batch
from .restoring import Columns, as_array, as_columns, keyed

SUFFIXES = (".npy", ".csv", ".parquet")

Metadata = Mapping[str, str]
"""What Parquet's metadata and PNG's text chunks get. CSV and .npy have no room for it."""


@dataclass(frozen=True)
class Result:
    """The answers to one batch."""

    array: np.ndarray
    """What a .npy file gets."""
    columns: Mapping[str, np.ndarray]
    """What a table gets, after the keys."""
    keys: Mapping[str, np.ndarray] = field(default_factory=dict)


def write_results(path: Path, results: Iterable[Result], metadata: Metadata | None = None) -> int:
    """The suffix picks the format. Returns the count of the arrays' rows."""
    counts = []

    def counted() -> Iterator[Result]:
        for result in results:
            counts.append(len(result.array))
            yield result

    arrays = (result.array for result in counted())
    _write(
        path, arrays, (keyed(result.keys, result.columns) for result in counted()), metadata or {}
    )
    return sum(counts)


def write_rows(
    path: Path, batches: Iterable[Batch], dataset: Dataset, metadata: Metadata | None = None
) -> int:
    """Reconstructions or samples, in the input's own form. A folder gets their images."""
    total = 0

    def counted() -> Iterator[tuple[int, Batch]]:
        nonlocal total
        for batch in batches:
            yield total, batch
            total += len(batch)

    if dataset.of_kind("image") and (path.is_dir() or not path.suffix):
        _write_images(path, counted(), dataset, metadata or {})
    else:
        arrays = (as_array(batch.tensors, dataset) for _, batch in counted())
        tables = (as_columns(b.tensors, b.keys, dataset, start) for start, b in counted())
        _write(path, arrays, tables, metadata or {})
    return total


def _write(
    path: Path, arrays: Iterator[np.ndarray], tables: Iterator[Columns], metadata: Metadata
) -> None:
    """Only one of the two is ever started."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES or path.is_dir():
        raise InputError(f"Cannot write {path}. Name a file that ends in {', '.join(SUFFIXES)}.")
    with _draft(path) as draft, draft.open("wb") as file:
        if suffix == ".npy":
            _write_npy(file, arrays)
        else:
            from .tables import write_table

            write_table(file, tables, suffix, metadata)


def _write_npy(file: IO[bytes], arrays: Iterator[np.ndarray]) -> None:
    first, rows = next(arrays, np.empty(0, np.float32)), 0
    header = np.lib.format.header_data_from_array_1_0(np.ascontiguousarray(first))
    np.lib.format.write_array_header_1_0(file, header)
    for array in chain([first], arrays):
        file.write(np.ascontiguousarray(array, first.dtype).tobytes())
        rows += len(array)
    file.seek(0)  # NumPy leaves room in the header for the first axis to grow.
    np.lib.format.write_array_header_1_0(file, {**header, "shape": (rows, *first.shape[1:])})


def _write_images(
    folder: Path, batches: Iterator[tuple[int, Batch]], dataset: Dataset, metadata: Metadata
) -> None:
    from ..cells.images import png

    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} is not empty. Name a new folder, so that nothing is replaced.")
    features = dataset.of_kind("image")
    with _draft(folder) as draft:
        draft.mkdir()
        for start, batch in batches:
            keys = next(iter(batch.keys.values()), np.full(len(batch), ""))
            for feature in features:
                parent = draft / feature.tensor if len(features) > 1 else draft
                for index, pixels in enumerate(batch.tensors[feature.tensor]):
                    file = _image_path(parent, str(keys[index]), start + index)
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(png(pixels, metadata))


def _image_path(folder: Path, key: str, row: int) -> Path:
    """Named after its input, where that name is free and stays inside the folder."""
    name = PurePosixPath(key)
    is_safe = name.name and not name.is_absolute() and ".." not in name.parts
    if is_safe and key.isprintable() and len(key.encode()) < 200:
        path = folder / name.with_suffix(".png")
        return path.with_stem(f"{path.stem}_{row}") if path.exists() else path
    return folder / f"{row:06}.png"


@contextmanager
def _draft(path: Path) -> Iterator[Path]:
    """A hidden neighbour of `path`, which takes its name only if all goes well."""
    path = path.resolve()
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: its folder does not exist or is read-only.")
    draft = path.with_name(f".diabolo-{secrets.token_hex(8)}.part")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        raise DiaboloError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        draft.unlink(missing_ok=True)
