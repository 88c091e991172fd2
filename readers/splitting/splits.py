"""Assigns rows to splits by a hash of their inputs, so that duplicates cannot leak."""

import zlib
from collections.abc import Collection

import numpy as np

from ...schemas.dataset import LENGTH, MISSING_TOKENS, Dataset
from ...schemas.errors import InputError
from ..batch import Batch
from ..cells import values
from ..column_names import fold, quote
from ..frame import Frame

UNUSED, TRAIN, VALIDATION, TEST = range(-1, 3)

Cuts = tuple[float, float]
"""Where training and validation end, on the scale from 0 to 1 that rows are placed on."""

_SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("validation", "valid", "val", "dev", "eval"), VALIDATION),
    **dict.fromkeys(("test", "testing"), TEST),
}


def split_index(name: str) -> int | None:
    """The split that a word such as `val` names, or None."""
    return _SPLIT_NAMES.get(name.lower())


def given_splits(frame: Frame) -> np.ndarray:
    """int8 [rows]: the splits that the frame's split column names."""
    name = frame.roles["split_column"]
    cells = values.strings(frame.columns[name])
    indices = values.mapped(cells, lambda cell: _SPLIT_NAMES.get(cell.lower(), -1), np.int8)
    if (indices < 0).any():
        row = int(indices.argmin())
        raise InputError(
            f"{quote(cells[row])} in {frame.place(name, row)} is not a split. "
            "Write train, validation or test."
        )
    return indices


def default_cuts(by_hand: Collection[int]) -> Cuts:
    """The cuts that give a tenth of the training rows to each split not in `by_hand`."""
    validation_end = 1.0 if TEST in by_hand else 0.9
    return round(validation_end - (0 if VALIDATION in by_hand else 0.1), 1), validation_end


def filling_cuts(places: np.ndarray, cuts: Cuts) -> Cuts:
    """For few rows, moves the cuts so that no split gets under half its share of `places`."""
    shares = np.diff([0, *cuts, 1])
    counts = np.bincount(np.searchsorted(cuts, places, "right"), minlength=3)
    if (counts >= shares * len(places) / 2).all():
        return cuts
    validation, test = (max(1, round(share * len(places))) if share else 0 for share in shares[1:])
    edges = [*places.tolist(), 1.0]
    return edges[len(places) - test - validation], edges[len(places) - test]


def assign(batch: Batch, places: np.ndarray, cuts: Cuts) -> np.ndarray:
    """int8 [rows]: each row's split. A split column wins over its place, and NaN means unused."""
    by_place = np.where(np.isnan(places), UNUSED, np.searchsorted(cuts, places, "right"))
    if batch.splits is not None:
        by_place = np.where(batch.splits == TRAIN, by_place, batch.splits)
    return by_place.astype(np.int8)


def places(batch: Batch, dataset: Dataset) -> np.ndarray:
    """float64 [rows], from 0 to 1: a hash of the inputs, whatever the file or its column order."""
    total = np.zeros(len(batch), np.uint64)
    for name, tensor in dataset.tensors.items():
        if tensor.features:
            salts = np.array([_text_hash(fold(feature.name)) for feature in tensor.features])
            cells = _cell_hashes(batch, name, per_cell=len(salts) > 1 or not tensor.shape)
            salted = cells.reshape(len(batch), -1) + _mix(salts.astype(np.uint64))
            total += _mix(salted).sum(axis=1)
    if batch.groups is not None:
        total = np.where(batch.groups == "", total, text_hashes(batch.groups))
    return (_mix(total) >> np.uint64(11)) / 2**53


def text_hashes(cells: np.ndarray) -> np.ndarray:
    """uint64 [rows], below 2**32: the same in any letter case, and 0 for a missing cell."""
    return values.mapped(cells, _text_hash, np.uint64)


def _cell_hashes(batch: Batch, name: str, per_cell: bool) -> np.ndarray:
    cells = batch.tensors[name]
    if cells.dtype == object:
        return text_hashes(cells) if per_cell else values.mapped(cells, zlib.crc32, np.uint64)
    if cells.dtype.kind == "f":
        cells = cells + cells.dtype.type(0)  # Minus zero becomes zero.
    if per_cell:
        return cells.view(f"u{cells.itemsize}").astype(np.uint64)
    if cells.ndim == 3 and cells.dtype.kind == "f":  # Sequences, whose padding must not count.
        cells = (steps[:length] for steps, length in zip(cells, batch.tensors[LENGTH], strict=True))
    return np.fromiter(map(zlib.crc32, cells), np.uint64, len(batch))


def _text_hash(text: str) -> int:
    text = values.folded(text)
    return 0 if text in MISSING_TOKENS else zlib.crc32(text.encode(errors="replace"))


def _mix(bits: np.ndarray) -> np.ndarray:
    """SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits
