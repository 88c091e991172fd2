"""Penalties that draw a row's code towards its partner's in a graph of the data."""

from keras import ops

from ...schemas.recipe import Recipe
from ...schemas.slots import LaplacianSettings, NeighboursSettings
from ..backends import Tensor
from ..step import Graph, Step
from ..tensors import TINY, squares
from .base import Penalty, unit_variances


class Laplacian(Penalty):
    """The mean over the graph's edges of `sum((h_i - h_j)^2)` (Jia et al. 2015).

    As in Laplacian eigenmaps, each unit is measured against its own spread.
    """

    share = 0.3

    def __init__(self, settings: LaplacianSettings, recipe: Recipe) -> None:
        super().__init__(settings, recipe)
        self.graph = Graph(by_label=settings.graph == "labels")

    def value(self, step: Step) -> Tensor:
        apart = step.code - self.partners_codes(step)
        return ops.mean(ops.sum(ops.square(apart) / unit_variances(step.code), axis=-1))


class Neighbours(Penalty):
    """A contrastive term: a row's code should point nearer to its partner's than to the others'.

    The partner is the end of a random walk, so the codes of a whole neighbourhood gather.
    """

    share = 100
    typical = 1

    def __init__(self, settings: NeighboursSettings, recipe: Recipe) -> None:
        super().__init__(settings, recipe)
        self.graph = Graph(walk=settings.walk or 0, cosine=True, mutual=True)
        self.is_binary = recipe.code.kind == "binary"

    def value(self, step: Step) -> Tensor:
        own = self._direction(step.code)
        partners = self._direction(self.partners_codes(step))
        temperature = self.settings.temperature
        to_all = ops.exp((ops.matmul(own, ops.transpose(partners)) - 1) / temperature)
        to_partner = (ops.sum(own * partners, axis=-1) - 1) / temperature
        return ops.mean(ops.log(ops.mean(to_all, axis=-1) + TINY) - to_partner)

    def _direction(self, code: Tensor) -> Tensor:
        code = code - (0.5 if self.is_binary else ops.mean(code, axis=0))
        return code * ops.rsqrt(squares(code) + TINY)[:, None]
