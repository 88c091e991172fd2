"""Penalties that draw a row's code towards its partner's in a graph of the data."""

from keras import ops

from ..backends import Tensor
from ..core.step import Graph, Step
from ..core.tensors import EPSILON, squared_norm
from .base import Penalty, unit_variances
from .pairs import observed_means

MAX_NARROW_WIDTH = 256
NARROW_SHARE, WIDE_SHARE = 0.6, 0.1
"""The share of the attraction that goes by input similarity, which says less among wide rows."""
SIMILARITY_TEMPERATURE = 0.5


class Laplacian(Penalty):
    """The mean over the graph's edges of `sum((h_i - h_j)^2)` (Jia et al. 2015).

    As in Laplacian eigenmaps, each unit is measured against its own variance.
    """

    share = 0.3

    def setup(self, width: int) -> None:
        self.graph = Graph(by_label=self.settings.graph == "labels")

    def value(self, step: Step) -> Tensor:
        apart = step.code - self.partner_codes(step)
        return ops.mean(ops.sum(ops.square(apart) / unit_variances(step.code), axis=-1))


class Neighbours(Penalty):
    """A contrastive term: a row's code should point nearer to its partner's than to the others'.

    The partner is the end of a random walk, so the codes of a whole neighbourhood gather.
    A share of the pull goes to all partners in the batch, by how alike they are as inputs. Without
    it, neighbourhoods that no edge joins would get unrelated codes, however near they lie.
    """

    share = 100
    typical = 1

    def setup(self, width: int) -> None:
        self.graph = Graph(walk=self.settings.walk or 0, cosine=True, mutual=True)
        self.is_binary = self.recipe.code.kind == "binary"

    def value(self, step: Step) -> Tensor:
        centre = 0.5 if self.is_binary else ops.mean(step.code, axis=0)
        cosines = _cosines(step.code, self.partner_codes(step), centre)
        logits = (cosines - 1) / self.settings.temperature
        share = NARROW_SHARE if step.target.shape[-1] <= MAX_NARROW_WIDTH else WIDE_SHARE
        to_the_similar = ops.sum(self._similarities(step) * logits, axis=-1)
        pull = (1 - share) * ops.diagonal(logits) + share * to_the_similar
        return ops.mean(ops.log(ops.mean(ops.exp(logits), axis=-1) + EPSILON) - pull)

    def _similarities(self, step: Step) -> Tensor:
        """[rows, partners], each row summing to 1."""
        assert self.graph is not None
        centre = observed_means(step)
        rows, partners = (
            ops.where(ops.isfinite(x), x, centre)
            for x in (step.batch.x, step.batch.partners[self.graph])
        )
        return ops.softmax(_cosines(rows, partners, centre) / SIMILARITY_TEMPERATURE)


def _cosines(rows: Tensor, others: Tensor, centre: Tensor) -> Tensor:
    rows, others = rows - centre, others - centre
    inverse_lengths = ops.outer(
        ops.rsqrt(squared_norm(rows) + EPSILON), ops.rsqrt(squared_norm(others) + EPSILON)
    )
    return ops.matmul(rows, ops.transpose(others)) * inverse_lengths
