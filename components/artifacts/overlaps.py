"""Stores windows that overlap as the steps that they are cut from."""

import numpy as np

from ...schemas.dataset import Dataset


def shift_of(dataset: Dataset) -> int:
    """By how many cells a window lies on from the one before. It is 0 if they do not overlap."""
    reading = dataset.reading
    overlaps = reading.window and reading.stride < reading.window
    return reading.stride * dataset.features[0].shape[1] if overlaps else 0


def without_overlaps(rows: np.ndarray, shift: int) -> tuple[np.ndarray, np.ndarray]:
    """Of float32 [n, width], the cells that each row adds, end to end, and where each row ends."""
    width, bits = rows.shape[1], rows.view(np.uint32)
    continues = np.append(False, (bits[1:, :-shift] == bits[:-1, shift:]).all(axis=1))
    is_new = ~continues[:, None] | (np.arange(width) >= width - shift)
    return rows[is_new], np.cumsum(np.where(continues, shift, width))


def with_overlaps(cells: np.ndarray, ends: np.ndarray, width: int) -> np.ndarray:
    """The rows that end at these places among the cells."""
    return np.lib.stride_tricks.sliding_window_view(cells, width)[ends - width]
