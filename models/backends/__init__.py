"""What `keras.ops` lacks, for the backend that Keras runs on.

`state` is always every variable that the function reads or assigns.
"""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, Protocol, cast

import keras

from ...schemas.devices import Device
from .device_info import Devices

Tensor = Any
Variables = Sequence[keras.Variable]


class Backend(Protocol):
    """The functions that each `on_<backend>` module has."""

    AdamW: type[keras.optimizers.AdamW]

    def devices(self, asked: Device) -> Devices:
        """All that it can use of that kind. `auto` is the fastest kind that is there."""
        ...

    def compiled(self, function: Callable, state: Variables, xla: bool) -> Callable:
        """The function as one graph. `xla` is advice, for a backend that has the choice."""
        ...

    def loop(self, condition: Callable, step: Callable, carry: tuple, state: Variables) -> tuple:
        """`while condition(*carry): carry = step(*carry)`, inside a compiled function."""
        ...

    def gradients(
        self, terms: Callable[[], Tensor], trainable: Variables, state: Variables
    ) -> tuple[Tensor, list[Tensor]]:
        """A vector of terms, and the gradient of their sum by each trainable variable."""
        ...

    def vjp(self, function: Callable, x: Tensor, directions: Tensor) -> Tensor:
        """The vector-Jacobian product `directions @ J` of each row, with `J` taken at `x`."""
        ...


backend = cast(Backend, import_module(f".on_{keras.backend.backend()}", __name__))
