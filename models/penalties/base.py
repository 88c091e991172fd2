"""The base class of the penalties."""

from typing import Any

from keras import ops

from ...schemas.slots.recipe import Recipe
from ...schemas.slots.settings import PenaltySettings, PluginSettings
from ..backends import Tensor
from ..core.step import Graph, Step
from ..core.tensors import EPSILON, BuiltLayer


class Penalty(BuiltLayer):
    """A further term of the objective. A subclass writes `value`.

    Args:
        settings: An instance of `settings_class`. Its `weight` multiplies the value.
        recipe: The settings of all slots.
    """

    settings_class: type[PenaltySettings] = PluginSettings
    """A subclass of `PenaltySettings` declares its settings. By default it takes any, unparsed."""
    share = 0.1
    """Without a weight in the settings, it starts as this share of the expected loss."""
    typical: float | None = None
    """The value to set that weight by, where the value at the start says too little."""
    graph: Graph | None = None
    """Asks for a partner for each row, which `partner_codes` encodes."""
    rowwise = False
    """It is a mean of each row's own value, so replicas may divide a batch between them."""
    asks_for_a_property = True
    """False if it only serves a low error, so that any weights that validate well will do."""

    def __init__(self, settings: Any, recipe: Recipe) -> None:
        super().__init__()
        self.settings, self.recipe = settings, recipe
        weight = self.share if settings.weight is None else settings.weight
        self.weight = self.add_statistic("weight", value=weight)

    def setup(self, width: int) -> None:
        """Creates any layers and weights, for rows of `width` cells."""

    def value(self, step: Step) -> Tensor:
        """Returns a scalar: a sum over each row's cells or units, then the mean over the batch."""
        raise NotImplementedError

    def partner_codes(self, step: Step) -> Tensor:
        """Returns [rows, code size]: the code of each row's partner in `graph`."""
        assert self.graph is not None
        return step.encode(step.batch.partners[self.graph])

    def adapt(self, step: Step, expected_loss: float) -> None:
        """Weighs it against the loss, so that one default suits data of any size and scale."""
        if self.settings.weight is None:
            value = self.typical or abs(float(self.value(step)))
            self.weight.assign(self.share * expected_loss / (value if value > EPSILON else 1))


def unit_variances(code: Tensor) -> Tensor:
    """Each unit's variance over the batch, with a floor for those that hardly move.

    A penalty that is divided by it gains nothing when the code shrinks and the decoder grows.
    """
    variances = ops.var(code, axis=0)
    return variances + ops.stop_gradient(ops.mean(variances)) / 100 + EPSILON
