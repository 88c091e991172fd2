"""The term that trains a sequence's predictor (Srivastava et al. 2015)."""

from collections.abc import Sequence

import numpy as np
from keras import ops

from ...schemas.blocks import Block
from ...schemas.recipe import Recipe
from ...schemas.slots import PenaltySettings
from ..backends import Tensor
from ..sequences import SequenceBlock
from ..step import Step
from .base import Penalty


class Prediction(Penalty):
    """The squared error of each sequence's last steps, predicted from the steps before them."""

    def __init__(self, recipe: Recipe, blocks: Sequence[Block]) -> None:
        super().__init__(PenaltySettings(weight=1), recipe)
        self.sequence = SequenceBlock.among(blocks)
        self.ahead = np.arange(recipe.body.future, dtype=np.int32)

    def value(self, step: Step) -> Tensor:
        sequence, x = self.sequence, step.batch.x
        assert sequence is not None
        kept = ops.maximum(sequence.lengths(x) - len(self.ahead), 1)
        steps = ops.minimum(kept[:, None] + self.ahead, sequence.steps - 1)[:, :, None]
        target, observed = (
            ops.take_along_axis(sequence.of(rows), steps, axis=1)
            for rows in (step.target, step.observed)
        )
        within = ops.cast(kept[:, None] + self.ahead < sequence.steps, "float32")[:, :, None]
        misses = (step.future(sequence.cut(x, kept)) - target) * observed * within
        return ops.mean(ops.sum(ops.square(misses), axis=(1, 2)))
