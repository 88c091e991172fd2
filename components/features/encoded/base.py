"""What the kinds that cannot give their feature back have in common."""

from typing import Any

import numpy as np

from ....schemas.blocks import Block
from ..base import FeatureKind, Tensors
from ..display import Drawing, lines


class Encoded(FeatureKind):
    """A row holds a vector for the feature. That vector is all that a model gives back."""

    @property
    def size(self) -> int:
        """The count of the vector's numbers."""
        raise NotImplementedError

    @property
    def length(self) -> float:
        """Of a vector in a row. Alone, its numbers have the spread of any others. Among a table's
        columns it weighs as much as all of them, so that it does not drown them."""
        plain = sum(f.encoder.is_invertible and not f.ignored for f in self.dataset.features)
        return min(plain or self.size, self.size) ** 0.5

    @property
    def blocks(self) -> list[Block]:
        return [Block(name=self.feature.tensor, kind="numbers", shape=(self.size,))]

    def inverse_transform(self, x: Any, given: Tensors) -> dict[str, Any]:
        return {self.feature.tensor: x / self.length}

    def draw(self, x: np.ndarray, raw: Tensors) -> list[Drawing]:
        if raw[self.feature.tensor].ndim == 1:  # The report has the texts as they were written.
            return [self.draw_values(self.feature, raw)._replace(style="words")]
        return [Drawing(self.feature.name, "lines", list(map(lines, x[..., None])))]
