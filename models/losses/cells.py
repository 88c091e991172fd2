"""Operations on all of a row's blocks of some kind at once, however many there are."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from keras import ops

from ...schemas.blocks import Block, spans
from ..backends import Tensor

FAR_BELOW = -1e9


def cells_of(blocks: Sequence[Block], *kinds: str) -> np.ndarray:
    """bool [width]."""
    return np.repeat([block.kind in kinds for block in blocks], [block.width for block in blocks])


class Groups:
    """The blocks of one kind, padded to a few widths so that the work stays linear in the cells."""

    def __init__(self, blocks: Sequence[Block], kind: str) -> None:
        by_width: dict[int, list[slice]] = defaultdict(list)
        for block, span in zip(blocks, spans(blocks), strict=True):
            if block.kind == kind:
                by_width[math.ceil(math.log(block.width, 4))].append(span)
        self._tables = [_table(similar) for similar in by_width.values()]
        self._group_of_cell = np.zeros(sum(block.width for block in blocks), np.int32)
        for number, span in enumerate((s for similar in by_width.values() for s in similar), 1):
            self._group_of_cell[span] = number

    def less(self, x: Tensor, reduce: Callable[[Tensor], Tensor]) -> Tensor:
        """Lowers each block's cells by one number, which `reduce` makes from them."""
        if not self._tables:
            return x
        shifts = [reduce(ops.take(x, cells, axis=1) + padding) for cells, padding in self._tables]
        shifts = ops.concatenate([ops.zeros_like(x[:, :1]), *shifts], axis=1)
        return x - ops.take(shifts, self._group_of_cell, axis=1)


def _table(similar: Sequence[slice]) -> tuple[np.ndarray, np.ndarray]:
    starts, stops = np.array([(span.start, span.stop) for span in similar], np.int32).T[..., None]
    cells = starts + np.arange((stops - starts).max(), dtype=np.int32)
    return np.minimum(cells, stops - 1), np.where(cells < stops, 0, FAR_BELOW).astype(np.float32)


def simplex_threshold(x: Tensor) -> Tensor:
    """The `t` for which `max(x - t, 0)` sums to 1 (sparsemax; Martins and Astudillo 2016)."""
    count = x.shape[-1]
    sums = ops.cumsum(ops.top_k(x, count)[0], axis=-1)
    return ops.max((sums - 1) / np.arange(1, count + 1, dtype=np.float32), axis=-1)
