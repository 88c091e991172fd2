"""One training pass, as losses and penalties see it."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..backends import Tensor
from .noise import Noise


class Graph(NamedTuple):
    """How to pick a partner for each row."""

    walk: int = 1
    """Random steps along the nearest-neighbour graph, or 0 for as many as suit its size."""
    cosine: bool = False
    mutual: bool = False
    """Leave out the edges that are not returned: it is mostly they that cross between clusters."""
    by_label: bool = False
    """Any row with the same label, in place of a walk."""


class Batch(NamedTuple):
    """The rows of one training step."""

    x: Tensor
    """[rows, width], with NaN for missing."""
    labels: Tensor
    """int32 [rows], with -1 for none."""
    partners: Mapping[Graph, Tensor]
    """Rows like `x`, for each graph that a penalty asks for."""


class Step(NamedTuple):
    """One pass through the model. Tensors are [rows, width] unless they say otherwise."""

    batch: Batch
    target: Tensor
    """The clean rows, with zero for missing."""
    observed: Tensor
    """1 where the target has a value, else 0."""
    raw: Tensor
    """[rows, code.outputs]: the encoder's outputs, before the code slot."""
    code: Tensor
    """[rows, code size], as `encode` would give it for the corrupted rows."""
    drawn: Tensor
    """The code that was decoded. Only a variational one differs from `code`."""
    outputs: Tensor
    """The decoder's outputs, before the loss slot."""
    reconstruction: Tensor
    """The expected values that those outputs stand for."""
    noise: Noise
    progress: Tensor
    """The share of training that is done."""
    matrices: Sequence[Tensor]
    """The body's weight matrices."""
    encode: Callable[[Tensor], Tensor]
    """Rows to what `code` would be for them."""
    raw_of: Callable[[Tensor], Tensor]
    """Rows to what `raw` would be for them."""
    decode: Callable[[Tensor], Tensor]
    """Codes to what `reconstruction` would be for them."""
    future: Callable[[Tensor], Tensor]
    """Rows to the steps that are predicted to follow their sequences."""

    @property
    def residual(self) -> Tensor:
        """The reconstruction less the target, with zero in each missing cell."""
        return (self.reconstruction - self.target) * self.observed
