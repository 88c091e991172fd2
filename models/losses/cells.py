"""Operations on all of a row's blocks of some kind at once, however many there are."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from keras import ops

from ...schemas.blocks import Block, spans
from ..backends import Tensor

PADDING = -1e9


def per_cell(blocks: Sequence[Block], values: Sequence[bool]) -> np.ndarray:
    """Returns [width]: each block's value, repeated for each of its cells."""
    return np.repeat(values, [block.width for block in blocks])


class Groups:
    """The blocks of one distribution, padded to a few widths to keep the work linear."""

    def __init__(self, blocks: Sequence[Block], distribution: str) -> None:
        by_width: dict[int, list[slice]] = defaultdict(list)
        for block, span in zip(blocks, spans(blocks), strict=True):
            if block.distribution == distribution:
                by_width[math.ceil(math.log(block.width, 4))].append(span)
        self._tables = [_table(similar) for similar in by_width.values()]
        self._group_of_cell = np.zeros(sum(block.width for block in blocks), np.int32)
        for number, span in enumerate((s for similar in by_width.values() for s in similar), 1):
            self._group_of_cell[span] = number

    def subtract(self, x: Tensor, reduce: Callable[[Tensor], Tensor]) -> Tensor:
        """Subtracts from each block's cells in [rows, width] what `reduce` makes of them."""
        if not self._tables:
            return x
        shifts = [reduce(ops.take(x, cells, axis=1) + padding) for cells, padding in self._tables]
        shifts = ops.concatenate([ops.zeros_like(x[:, :1]), *shifts], axis=1)
        return x - ops.take(shifts, self._group_of_cell, axis=1)


def _table(similar: Sequence[slice]) -> tuple[np.ndarray, np.ndarray]:
    starts, stops = np.array([(span.start, span.stop) for span in similar], np.int32).T[..., None]
    cells = starts + np.arange((stops - starts).max(), dtype=np.int32)
    return np.minimum(cells, stops - 1), np.where(cells < stops, 0, PADDING).astype(np.float32)


def simplex_threshold(x: Tensor) -> Tensor:
    """The `t` for which `max(x - t, 0)` sums to 1 (sparsemax; Martins and Astudillo 2016)."""
    count = x.shape[-1]
    sums = ops.cumsum(ops.top_k(x, count)[0], axis=-1)
    return ops.max((sums - 1) / np.arange(1, count + 1, dtype=np.float32), axis=-1)
