"""A small network that tells two kinds of row apart.

Both players move in one step, and each one's loss reaches only its own weights.
"""

from collections.abc import Callable, Sequence

from keras import ops

from ..backends import Tensor
from ..bodies.dense import Dense

HIDDEN = 64


def make_discriminator(inputs: int) -> list[Dense]:
    """Creates its layers, which take [rows, inputs] to one logit."""
    leaky = "leaky_relu", "linear"
    hidden = [Dense(size, HIDDEN, leaky, tied=True) for size in (inputs, HIDDEN)]
    return [*hidden, Dense(HIDDEN, 1, tied=True)]


def discriminator_loss(layers: Sequence[Dense], real: Tensor, fake: Tensor) -> Tensor:
    """Returns a scalar whose gradient reaches only the layers.

    At its minimum, the logit is the log of the ratio of the two densities.
    """
    ones, zeros = (
        _logits(layers, ops.stop_gradient(x), ops.convert_to_tensor) for x in (real, fake)
    )
    return ops.mean(ops.softplus(-ones) + ops.softplus(zeros))


def frozen_logits(layers: Sequence[Dense], x: Tensor) -> Tensor:
    """Returns logits [rows] for the other player: their gradient reaches only `x`."""
    return _logits(layers, x, ops.stop_gradient)


def _logits(layers: Sequence[Dense], x: Tensor, weights: Callable[[Tensor], Tensor]) -> Tensor:
    for layer in layers:
        x = ops.matmul(x, weights(layer.encoder_matrix())) + weights(layer.encoder_bias.value)
        x = layer.encoder_activation(x)
    return x[:, 0]
