"""Neighbourhood components analysis (Goldberger et al. 2004), on the rows of one batch."""

import math

import numpy as np
from keras import ops

from ..backends import Tensor
from ..core.step import Step
from ..core.tensors import EPSILON
from .base import Penalty, unit_variances
from .pairs import row_distances

SHARPNESS = 2
"""Of the tanh that stands in for a bit, whose input has a standard deviation of 1."""


class Nca(Penalty):
    """The cross-entropy of picking each row's nearest other row by the likeness of soft bits.

    That of a blind guess is taken off, so that it does not grow with the batch.
    """

    share = 10
    typical = 1

    def value(self, step: Step) -> Tensor:
        distances = row_distances(step)
        # A row's copies get its hash whatever is learned, so they are neither targets nor rivals.
        is_other = distances > 0

        raw = step.raw[:, : step.code.shape[1]]
        bits = ops.tanh(SHARPNESS * raw * ops.rsqrt(unit_variances(raw)))
        scale = self.settings.temperature * math.sqrt(step.code.shape[1])
        logits = ops.where(is_other, ops.matmul(bits / scale, ops.transpose(bits)), -1 / EPSILON)
        if softness := self.settings.softness:
            nearness = -distances / (softness * ops.mean(distances) + EPSILON)
            targets = ops.softmax(ops.where(is_other, nearness, -1 / EPSILON))
            losses = -ops.sum(ops.where(is_other, targets * ops.log_softmax(logits), 0.0), axis=1)
        else:
            nearest = ops.argmin(ops.where(is_other, distances, np.inf), axis=1)
            losses = ops.sparse_categorical_crossentropy(nearest, logits, from_logits=True)
        rivals = ops.sum(ops.cast(is_other, "float32"), axis=1)
        return ops.mean(ops.where(rivals > 0, losses - ops.log(ops.maximum(rivals, 1)), 0.0))
