"""What a penalty is."""

from typing import Any

from keras import ops

from ...schemas.slots.recipe import Recipe
from ..backends import Tensor
from ..core.step import Graph, Step
from ..core.tensors import TINY, Part, statistic


class Penalty(Part):
    share = 0.1
    """Without a weight in the settings, it starts as this share of the expected error."""
    typical: float | None = None
    """The value to set that weight by, where the value at the start says too little."""
    graph: Graph | None = None
    """Asks for a partner for each row."""
    rowwise = False
    """A mean of what each row has alone, with no batch statistic or pair: replicas may then
    divide a batch."""
    asks_for_a_property = True
    """False if it only serves a low error, so that any weights that validate well will do."""

    def __init__(self, settings: Any, recipe: Recipe) -> None:
        super().__init__()
        self.settings = settings
        weight = self.share if settings.weight is None else settings.weight
        self.weight = statistic(self, "weight", start=weight)

    def fit_to(self, width: int) -> None:
        """Makes any weights whose shape follows from the rows' width."""

    def value(self, step: Step) -> Tensor:
        """A scalar: a sum over each row's cells or units, then the mean over rows or pairs."""
        raise NotImplementedError

    def partners_codes(self, step: Step) -> Tensor:
        assert self.graph is not None
        return step.encode(step.batch.partners[self.graph])

    def start(self, step: Step, expected_loss: float) -> None:
        """Weighs it against the loss, so that one default suits data of any size and scale."""
        if self.settings.weight is None:
            value = self.typical or abs(float(self.value(step)))
            self.weight.assign(self.share * expected_loss / (value if value > TINY else 1))


def unit_variances(code: Tensor) -> Tensor:
    """Each unit's variance over the batch, with a floor for those that hardly move.

    A penalty that is divided by it gains nothing when the code shrinks and the decoder grows.
    """
    variances = ops.var(code, axis=0)
    return variances + ops.stop_gradient(ops.mean(variances)) / 100 + TINY
