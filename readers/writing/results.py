"""Writes results to files, which appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from ...schemas.dataset import Dataset
from ...schemas.errors import DiaboloError, InputError
from ..batch import Batch
from .restoring import as_array, as_columns, keyed

if TYPE_CHECKING:
    from .filling import Filled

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
    """Writes codes, hashes or scores, a batch at a time.

    Args:
        path: The file, whose suffix picks the format: `.npy`, `.csv` or `.parquet`.
        results: The answers to each batch.
        metadata: What to record in the file, where its format has room.

    Returns:
        The count of the arrays' rows.
    """
    sizes = []

    def content(result: Result) -> Any:
        sizes.append(len(result.array))
        return result.array if _is_npy(path) else keyed(result.keys, result.columns)

    _write(path, map(content, results), metadata or {})
    return sum(sizes)


def _is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def write_rows(
    path: Path, batches: Iterable[Batch], dataset: Dataset, metadata: Metadata | None = None
) -> int:
    """Writes reconstructions or samples in the input's own form, and returns their count.

    `path` is a file as for `write_results`, or a new folder, which gets images as PNG files.
    """
    total = 0

    def counted() -> Iterator[tuple[int, Batch]]:
        nonlocal total
        for batch in batches:
            yield total, batch
            total += len(batch)

    if dataset.images and (path.is_dir() or not path.suffix):
        _write_images(path, counted(), dataset, metadata or {})
    elif _is_npy(path):
        _write(path, (as_array(batch.tensors, dataset) for _, batch in counted()), {})
    else:
        tables = (as_columns(b.tensors, b.keys, dataset, start) for start, b in counted())
        _write(path, tables, metadata or {})
    return total


def write_filled(path: Path, parts: Iterable["Filled"], metadata: Metadata) -> int:
    """Writes a table whose holes were filled, as `write_results` would. Returns its rows' count."""
    from .filling import under_one_header
    from .tables import write_parquet, write_text

    sizes = []

    def count(part: "Filled") -> "Filled":
        sizes.append(len(part))
        return part

    counted = map(count, parts)
    with _new_file(path) as file:
        if _is_npy(path):
            _write_npy(file, (part.as_array() for part in counted))
        elif path.suffix.lower() == ".csv":
            write_text(file, under_one_header(part.as_text() for part in counted))
        else:
            write_parquet(file, under_one_header(part.as_typed() for part in counted), metadata)
    return sum(sizes)


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    if path.suffix.lower() not in SUFFIXES or path.is_dir():
        raise InputError(f"Cannot write {path}. Name a file that ends in {', '.join(SUFFIXES)}.")
    with drafted(path) as draft, draft.open("wb") as file:
        yield file


def _write(path: Path, parts: Iterator[Any], metadata: Metadata) -> None:
    """The parts are arrays for a `.npy` file, and otherwise columns by name."""
    with _new_file(path) as file:
        if _is_npy(path):
            _write_npy(file, parts)
        else:
            from .tables import write_table

            write_table(file, parts, path.suffix.lower(), metadata)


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
    features = dataset.images
    with new_folder(folder) as draft:
        for start, batch in batches:
            for feature in features:
                parent = draft / feature.tensor if len(features) > 1 else draft
                write_pngs(parent, batch.tensors[feature.tensor], batch, start, metadata)


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yields an empty folder, which becomes `folder` if the block ends well."""
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} is not empty. Name a new folder, so that nothing is replaced.")
    with drafted(folder) as draft:
        draft.mkdir()
        yield draft


def write_pngs(
    folder: Path, pictures: Iterable[np.ndarray], batch: Batch, start: int, metadata: Metadata
) -> None:
    """Writes a picture for each row of `batch`, under its key. `start` rows came before these."""
    from ..cells.images import png

    keys = next(iter(batch.keys.values()), np.full(len(batch), ""))
    for index, pixels in enumerate(pictures):
        file = _image_path(folder, str(keys[index]), start + index)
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
def drafted(path: Path) -> Iterator[Path]:
    """A path in a hidden folder beside `path`, which is moved there only if all goes well."""
    path = path.resolve()
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: its folder does not exist or is read-only.")
    try:
        with tempfile.TemporaryDirectory(".part", ".diabolo-", path.parent) as folder:
            yield Path(folder, "draft")
            Path(folder, "draft").replace(path)
    except OSError as error:
        raise DiaboloError(f"Cannot write {path}: {error.strerror or error}.") from None
