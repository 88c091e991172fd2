"""The term that trains a sequence's predictor (Srivastava et al. 2015)."""

import numpy as np
from keras import ops

from ...schemas.slots.recipe import Recipe
from ...schemas.slots.settings import PenaltySettings
from ..backends import Tensor
from ..core.sequences import SequenceBlock
from ..core.step import Step
from .base import Penalty


class Prediction(Penalty):
    """The squared error of each sequence's last steps, predicted from the steps before them."""

    rowwise = True

    def __init__(self, recipe: Recipe, sequence: SequenceBlock) -> None:
        super().__init__(PenaltySettings(weight=1), recipe)
        self.sequence = sequence
        self.ahead = np.arange(recipe.body.future, dtype=np.int32)

    def value(self, step: Step) -> Tensor:
        sequence, x = self.sequence, step.batch.x
        kept = ops.maximum(sequence.lengths(x) - len(self.ahead), 1)
        target = sequence.steps_of(step.target, kept[:, None] + self.ahead)
        observed = sequence.steps_of(step.observed, kept[:, None] + self.ahead)
        errors = (step.future(sequence.cut(x, kept)) - target) * observed
        return ops.mean(ops.sum(ops.square(errors), axis=(1, 2)))
