"""Tells Keras layers whether they are in training, however deep in a body or a penalty they lie.

Keras passes `training` down only within a layer's call, and the slots' members have other methods.
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import keras

_is_training = ContextVar("is_training", default=False)


class _Caller(keras.Layer):
    def __init__(self, action: Callable[[], None]) -> None:
        super().__init__(name="mode", dtype="float32")
        self._action = action
        self.built = True

    def call(self, inputs: None, training: bool = False) -> None:
        self._action()


def in_mode(function: Callable[..., Any], training: bool) -> Callable[..., Any]:
    """`function`, in which each layer that is not given `training` is called with this one."""

    def called(*arguments: Any) -> Any:
        outer, results = _is_training.get(), []
        if training == outer:
            return function(*arguments)
        token = _is_training.set(training)
        try:
            _Caller(lambda: results.append(function(*arguments)))(None, training=training)
        finally:
            _is_training.reset(token)
        if outer:  # Keras would go on handing the inner call's mode to the layers that follow it.
            _Caller(lambda: None)(None, training=True)
        return results[0]

    return called
