"""The space in which a search compares a query's own numbers with decoded codes."""

from typing import Any

import numpy as np
from keras import ops

from ..autoencoder import Autoencoder
from ..core.tensors import EPSILON, BuiltLayer, squared_norm
from ..measures.distances import common_length


class SearchSpace(BuiltLayer):
    """Euclidean distance between its points is the distance between transformed rows.

    Where all rows have one length, as under the cosine metric, points have unit length. A decoder
    shortens the rows that it is unsure of, which would bring them near to every query.

    Args:
        autoencoder: The trained model.
        x: Some training rows [rows, width].
    """

    def __init__(self, autoencoder: Autoencoder, x: np.ndarray) -> None:
        super().__init__()
        self.autoencoder, self.is_spherical = autoencoder, common_length(x) is not None
        blocks = autoencoder.blocks
        self.is_word = np.repeat([b.is_text for b in blocks], [b.width for b in blocks])
        self.basis = None
        if autoencoder.body.has_linear_decoder:
            size = autoencoder.code.size
            units = np.eye(size + 1, size, dtype=np.float32)
            *decoded, offset = np.asarray(autoencoder.decoder_outputs(units))
            # All that it decodes lies in this subspace, so a wide row needs no more numbers.
            basis = np.linalg.qr(np.column_stack([*decoded, offset]))[0]
            self.basis = self.add_constant(basis)
            self.kernel = self.add_constant((decoded - offset) @ basis)
            self.bias = self.add_constant(offset @ basis)

    def query(self, x: Any, code: Any) -> Any:
        """Takes rows and their codes to points.

        A row that has only missing cells and unknown words has nothing to search by, and gives NaN.
        """
        observed = ops.isfinite(x)
        is_telling = observed & ~(ops.equal(x, 0) & self.is_word)
        point = self._normalised(ops.where(observed, x, self.autoencoder.decode(code)))
        if self.basis is not None:
            inside = ops.matmul(point, self.basis)
            outside = ops.sqrt(ops.relu(squared_norm(point) - squared_norm(inside)))
            point = ops.concatenate([inside, outside[:, None]], axis=1)
        return ops.where(ops.any(is_telling, axis=1, keepdims=True), point, np.nan)

    def decoded(self, code: Any) -> Any:
        """Takes the autoencoder's codes to points."""
        if self.basis is None:
            return self._normalised(self.autoencoder.decode(code))
        return ops.pad(
            self._normalised(ops.matmul(code, self.kernel) + self.bias), [(0, 0), (0, 1)]
        )

    def _normalised(self, x: Any) -> Any:
        return x * ops.rsqrt(squared_norm(x) + EPSILON)[:, None] if self.is_spherical else x
