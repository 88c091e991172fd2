"""A dense layer of the encoder, with its mirror image in the decoder."""

from typing import Any

from keras import ops

from ..backends import Tensor
from ..core.replica import in_precision
from ..core.tensors import BuiltLayer, get_activation


class Dense(BuiltLayer):
    """`encode(x) = f(x W + b)` and `decode(h) = g(h V + c)`.

    Keras's own Dense cannot tie its weights, nor multiply in bfloat16 in training alone.

    Args:
        inputs: The size of `x`.
        units: The size of `h`.
        activations: The names of `f` and `g`.
        tied: `V` is `W` transposed, and no variable of its own.
        extra: Further numbers that `encode` gives and `decode` does not take.
    """

    def __init__(
        self,
        inputs: int,
        units: int,
        activations: tuple[str, str] = ("linear", "linear"),
        tied: bool = False,
        extra: int = 0,
    ) -> None:
        super().__init__()
        self.units = units
        self.encoder_activation, self.decoder_activation = map(get_activation, activations)
        self.encoder_kernel = self.add_kernel("encoder_kernel", inputs, units + extra)
        self.encoder_bias = self.add_bias("encoder_bias", units + extra)
        self.decoder_kernel = None if tied else self.add_kernel("decoder_kernel", units, inputs)
        self.decoder_bias = self.add_bias("decoder_bias", inputs)

    def encode(self, x: Tensor) -> Tensor:
        """Takes [rows, inputs] to [rows, units + extra]."""
        x = in_precision(ops.matmul, x, self.encoder_matrix())
        return self.encoder_activation(x + self.encoder_bias)

    def decode(self, h: Tensor) -> Tensor:
        """Takes [rows, units] to [rows, inputs]."""
        h = in_precision(ops.matmul, h, self.decoder_matrix())
        return self.decoder_activation(h + self.decoder_bias)

    def encoder_matrix(self) -> Tensor:
        """`W`: [inputs, units + extra]."""
        return self.encoder_kernel.value

    def decoder_matrix(self) -> Tensor:
        """`V`: [units, inputs]."""
        return self.transposed() if self.decoder_kernel is None else self.decoder_kernel.value

    def transposed(self) -> Tensor:
        """What `V` is when tied."""
        return ops.swapaxes(self.encoder_matrix()[..., : self.units], -1, -2)

    def add_kernel(self, name: str, inputs: int, outputs: int) -> Any:
        """Creates a weight matrix."""
        return self.add_weight((inputs, outputs), "lecun_uniform", name=name)

    def add_bias(self, name: str, size: int) -> Any:
        """Creates a bias."""
        return self.add_weight((size,), "zeros", name=name)
