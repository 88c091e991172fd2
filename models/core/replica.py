"""What differs, within a training step, by the device that takes it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from keras import ops

from ..backends import Devices, Tensor


class Replica(NamedTuple):
    """The device for which a training step is being traced."""

    number: Tensor = 0
    """Its place among the devices that share a step."""
    mixed: bool = False
    xla_on_a_cpu: bool = False


_ALONE = Replica()
_current = ContextVar("replica", default=_ALONE)


@contextmanager
def as_replica(number: Tensor, devices: Devices, xla: bool) -> Iterator[None]:
    """Only training's steps are traced in here, so validation and the export are in float32."""
    token = _current.set(Replica(number, devices.mixed, xla and not devices.is_accelerator))
    try:
        yield
    finally:
        _current.reset(token)


def is_for_xla_on_a_cpu() -> bool:
    """Whether XLA will compile the step that is being traced, for a CPU."""
    return _current.get().xla_on_a_cpu


def row_numbers(x: Tensor) -> Tensor:
    """int32 [rows], from 1: each row's place in the batch of all replicas together."""
    own = ops.cumsum(ops.ones_like(x[:, 0], "int32"))
    return own + _current.get().number * ops.shape(x)[0]


def in_precision(
    multiply: Callable[..., Tensor], x: Tensor, kernel: Tensor, **options: Any
) -> Tensor:
    """Calls `ops.matmul` or `ops.conv`, in bfloat16 under mixed precision. It gives float32.

    bfloat16 has float32's range, so the loss needs no scaling.
    """
    if not _current.get().mixed:
        return multiply(x, kernel, **options)
    halved = multiply(ops.cast(x, "bfloat16"), ops.cast(kernel, "bfloat16"), **options)
    return ops.cast(halved, "float32")
