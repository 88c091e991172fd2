"""Data augmentation: images shifted at random by a few pixels, afresh at each step."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from keras import ops

from ....schemas.blocks import Block, spans
from ...autoencoder import Autoencoder
from ...backends import Tensor
from ...core.noise import Noise
from ...core.step import Batch


class RandomShift:
    """A model's objective, on images that are moved before it sees them. So is their target."""

    def __init__(self, model: Autoencoder, most: int) -> None:
        self._model, self._most = model, most
        self.steps: Any = model.steps
        self.term_names, self.graphs = model.term_names, model.graphs
        self.variables, self.trainable_variables = model.variables, model.trainable_variables

    def terms(self, batch: Batch) -> Tensor:
        model = self._model
        # The model draws its own noise from the same step.
        noise = Noise.of_step(model.seed, self.steps, batch.x).fork(0)
        return model.terms(batch._replace(x=shifted(batch.x, model.blocks, self._most, noise)))


def shifted(x: Tensor, blocks: Sequence[Block], most: int, noise: Noise) -> Tensor:
    """Moves each row's images by up to `most` pixels along each side, and repeats their edges."""
    parts = [
        _moved(x[:, span], block, most, noise) if block.is_image else x[:, span]
        for block, span in zip(blocks, spans(blocks), strict=True)
    ]
    return ops.concatenate(parts, axis=1)


def _moved(cells: Tensor, block: Block, most: int, noise: Noise) -> Tensor:
    def sources(side: int) -> Tensor:
        offsets = noise.choice(2 * most + 1)[:, None] - most
        return ops.clip(np.arange(side, dtype=np.int32) + offsets, 0, side - 1)

    height, width, channels = block.shape
    first_line = height * ops.arange(ops.shape(cells)[0], dtype="int32")[:, None]
    pixels = width * (first_line + sources(height))[:, :, None] + sources(width)[:, None]
    moved = ops.take(ops.reshape(cells, (-1, channels)), pixels, axis=0)
    return ops.reshape(moved, (-1, block.width))
