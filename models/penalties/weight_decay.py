"""Weight decay, as a term of the objective."""

from keras import ops

from ..backends import Tensor
from ..core.step import Step
from .base import Penalty


class WeightDecay(Penalty):
    """`sum(w^2)` over the weight matrices. A tied matrix counts once."""

    rowwise = True
    asks_for_a_property = False

    def value(self, step: Step) -> Tensor:
        return sum(ops.sum(ops.square(matrix)) for matrix in step.matrices)
