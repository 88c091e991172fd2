"""The base layer, and small operations that several slots share."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from ...schemas.errors import InputError
from ..backends import Tensor

EPSILON = 1e-8


class BuiltLayer(keras.Layer):
    """A layer that creates its weights when it is constructed, and has methods in place of `call`.

    A `.keras` file finds a sublayer's weights by the name of the attribute that holds it. In a
    list, and for losses and penalties, it uses the class's name. Older files need those names.
    """

    def __init__(self) -> None:
        super().__init__()
        self.built = True

    def add_statistic(self, name: str, shape: Sequence[int] = (), value: float = 0) -> Any:
        """Creates a weight, filled with `value`, that is set from the data and never trained."""
        initializer = keras.initializers.Constant(value)
        return self.add_weight(tuple(shape), initializer, trainable=False, name=name)

    def add_constant(self, values: np.ndarray, dtype: str = "float32") -> Any:
        """Creates a weight that holds these values and is not trained."""
        weight = self.add_weight(values.shape, "zeros", dtype, trainable=False)
        weight.assign(values.astype(dtype))
        return weight


def straight_through(value: Tensor, gradient_of: Tensor) -> Tensor:
    """Returns exactly `value`, with the gradient of `gradient_of`, which has the same shape."""
    return ops.stop_gradient(value) + (gradient_of - ops.stop_gradient(gradient_of))


def binary(x: Tensor) -> Tensor:
    """Returns 1 where `x > 0` and else 0, with a sigmoid's gradient."""
    return straight_through(ops.cast(x > 0, "float32"), ops.sigmoid(2 * x))


def get_activation(name: str) -> Callable[[Tensor], Tensor]:
    """Returns `binary`, or the activation that Keras knows by this name."""
    try:
        return binary if name == "binary" else keras.activations.get(name)
    except ValueError:
        raise InputError(
            f"There is no activation {name!r}. Use binary, or one that Keras names, such as "
            "linear, relu, selu, silu, sigmoid or tanh."
        ) from None


def squared_norm(x: Tensor) -> Tensor:
    """Returns the sum of squares along the last axis."""
    return ops.sum(ops.square(x), axis=-1)
