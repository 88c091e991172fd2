"""`Backend` for JAX, which needs the variables' values passed in and out of pure functions."""

from collections.abc import Callable
from typing import Any

import jax
import keras

from ...schemas.devices import Device
from ...schemas.errors import InputError
from .device_info import Devices

AdamW = keras.optimizers.AdamW


def devices(asked: Device) -> Devices:
    """JAX's default device, alone."""
    kind = jax.default_backend()
    if asked not in ("auto", kind):
        raise InputError(
            f"The device {asked} was asked for, and JAX runs on a {kind.upper()} here. Install "
            "its build for that device, and choose it with JAX_PLATFORMS."
        )
    capability = float(getattr(jax.devices()[0], "compute_capability", 0))
    return Devices(kind, mixed=kind == "tpu" or capability >= 8)


def compiled(function: Callable, state: Any, xla: bool) -> Callable:
    jitted = jax.jit(_pure(function, state))

    def run(*arguments: Any) -> Any:
        return _keeping(state, *jitted(_values(state), *arguments))

    return run


def loop(condition: Callable, step: Callable, carry: tuple, state: Any) -> Any:
    pure = _pure(step, state)
    carried = jax.lax.while_loop(
        lambda carried: condition(*carried[0]),
        lambda carried: pure(carried[1], *carried[0]),
        (carry, _values(state)),
    )
    return _keeping(state, *carried)


def gradients(terms: Callable, trainable: Any, state: Any) -> tuple[Any, Any]:
    def total(values: list) -> Any:
        for variable, value in zip(trainable, values, strict=True):
            variable.assign(value)
        return terms()

    def summed(values: list) -> Any:
        result, after = _pure(total, state)(_values(state), values)
        return result.sum(), (result, after)

    gradients, (result, after) = jax.grad(summed, has_aux=True)(_values(trainable))
    return _keeping(state, result, after), gradients


def vjp(function: Callable, x: Any, directions: Any) -> Any:
    return jax.vjp(function, x)[1](directions)[0]


def _pure(function: Callable, state: Any) -> Callable:
    def pure(values: list, *arguments: Any) -> tuple[Any, list]:
        with keras.StatelessScope(list(zip(state, values, strict=True))):
            return function(*arguments), _values(state)

    return pure


def _values(state: Any) -> list:
    return [variable.value for variable in state]


def _keeping(state: Any, result: Any, values: list) -> Any:
    for variable, value in zip(state, values, strict=True):
        variable.assign(value)
    return result
