"""Muon (Jordan et al. 2024), since Keras 3.12's own fails on TensorFlow."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from ..backends import Tensor, backend

MOMENTUM = 0.9
ITERATIONS = 5
QUINTIC = (3.4445, -4.775, 2.0315)
ADAM_RMS = 0.2
"""The usual size of Adam's updates. Matching it lets both kinds share a learning rate."""


class Muon(backend.AdamW):
    """Steps each hidden kernel along its orthogonalised momentum, and the rest as AdamW does.

    Every direction of a kernel then learns at one pace, so that weak relations take fewer steps.
    """

    def build(self, var_list: Sequence[Any]) -> None:
        self.hidden_momentums = [
            self.add_variable_from_reference(variable, "momentum")
            for variable in filter(_is_hidden, var_list)
        ]
        super().build([variable for variable in var_list if not _is_hidden(variable)])

    def apply(self, grads: Sequence[Tensor], trainable_variables: Any = None) -> None:
        pairs = list(zip(grads, trainable_variables, strict=True))
        hidden = [pair for pair in pairs if _is_hidden(pair[1])]
        for (gradient, kernel), momentum in zip(hidden, self.hidden_momentums, strict=True):
            momentum.assign(MOMENTUM * momentum + gradient)
            direction = orthogonalized(MOMENTUM * momentum + gradient)  # Nesterov's.
            step = ADAM_RMS * max(kernel.shape) ** 0.5 * direction
            kernel.assign_sub(self.learning_rate * (step + (self.weight_decay or 0) * kernel))
        super().apply(*zip(*(pair for pair in pairs if not _is_hidden(pair[1])), strict=True))


def orthogonalized(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought near 1, by Newton and Schulz's iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return ops.transpose(orthogonalized(ops.transpose(matrix)))
    a, b, c = QUINTIC
    x = matrix * ops.rsqrt(ops.sum(ops.square(matrix)) + 1e-24)
    for _ in range(ITERATIONS):
        gram = ops.matmul(x, ops.transpose(x))
        x = a * x + ops.matmul(b * gram + c * ops.matmul(gram, gram), x)
    return x


def _is_hidden(variable: Any) -> bool:
    is_kernel = len(variable.shape) == 2 and variable.name.endswith("kernel")
    return is_kernel and not variable.name.startswith("output")
