"""Small operations that several slots share."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
from keras import ops

from ...schemas.errors import InputError
from ..backends import Tensor

TINY = 1e-8


def straight_through(value: Tensor, slope_of: Tensor) -> Tensor:
    """Exactly `value`, with the gradient of `slope_of`."""
    return ops.stop_gradient(value) + (slope_of - ops.stop_gradient(slope_of))


def binary(x: Tensor) -> Tensor:
    """1 where `x > 0`, else 0, with a sigmoid's gradient."""
    return straight_through(ops.cast(x > 0, "float32"), ops.sigmoid(2 * x))


def activation(name: str) -> Callable[[Tensor], Tensor]:
    try:
        return binary if name == "binary" else keras.activations.get(name)
    except ValueError:
        raise InputError(
            f"There is no activation {name!r}. Use binary, or one that Keras names, such as "
            "linear, relu, selu, silu, sigmoid or tanh."
        ) from None


def squares(x: Tensor) -> Tensor:
    """The sum of squares along the last axis."""
    return ops.sum(ops.square(x), axis=-1)


def statistic(layer: keras.Layer, name: str, shape: Sequence[int] = (), start: float = 0) -> Any:
    """A variable that is saved with the layer, and set from the data and not by gradients."""
    initializer = keras.initializers.Constant(start)
    return layer.add_weight(shape=tuple(shape), initializer=initializer, trainable=False, name=name)


class Part(keras.Layer):
    """A layer that makes its variables when constructed, and is used through its own methods."""

    def __init__(self) -> None:
        super().__init__()
        self.built = True
