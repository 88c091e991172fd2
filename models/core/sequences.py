"""Where a row's sequence lies, and how long it is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from keras import ops

from ...schemas.blocks import Block, spans
from ..backends import Tensor


@dataclass(frozen=True)
class SequenceBlock:
    """The cells of a row that hold its sequence. Its methods take rows [rows, width]."""

    span: slice
    steps: int
    channels: int

    @classmethod
    def among(cls, blocks: Sequence[Block]) -> "SequenceBlock | None":
        """Returns the first sequence among the blocks, if there is one."""
        for block, span in zip(blocks, spans(blocks), strict=True):
            if block.is_sequence:
                return cls(span, *block.shape)
        return None

    def of(self, x: Tensor) -> Tensor:
        """[rows, steps, channels]."""
        return ops.reshape(x[:, self.span], (-1, self.steps, self.channels))

    def lengths(self, x: Tensor) -> Tensor:
        """int32 [rows]: up to the last step that has a value."""
        present = ops.cast(ops.any(ops.isfinite(self.of(x)), axis=-1), "int32")
        return ops.max(present * np.arange(1, self.steps + 1, dtype=np.int32), axis=-1)

    def latest(self, x: Tensor, count: int) -> Tensor:
        """The rows, with only each sequence's last `count` steps, moved to its beginning."""
        lengths = self.lengths(x)
        steps = ops.maximum(lengths - count, 0)[:, None] + np.arange(self.steps, dtype=np.int32)
        moved = self.steps_of(x, steps)
        cells = ops.reshape(moved, (-1, self.steps * self.channels))
        x = ops.concatenate([x[:, : self.span.start], cells, x[:, self.span.stop :]], axis=1)
        return self.cut(x, ops.minimum(lengths, count))

    def steps_of(self, x: Tensor, steps: Tensor) -> Tensor:
        """[rows, count, channels] for step numbers [rows, count]. Those past the end repeat it."""
        return ops.take_along_axis(
            self.of(x), ops.minimum(steps, self.steps - 1)[..., None], axis=1
        )

    def cut(self, x: Tensor, lengths: Tensor) -> Tensor:
        """The rows, with padding from each length onwards."""
        step_of_cell = np.full(x.shape[-1], -1, np.int32)
        step_of_cell[self.span] = np.arange(self.steps).repeat(self.channels)
        return ops.where(step_of_cell < lengths[:, None], x, np.nan)
