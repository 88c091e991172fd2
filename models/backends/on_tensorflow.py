"""`Backend` for TensorFlow, whose variables carry their own state."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from ...compat.keras import AdamW as AdamW
from .strategies import devices as devices


def compiled(function: Callable, state: Any, xla: bool) -> Callable:
    return tf.function(function, autograph=False, jit_compile=xla)


def loop(condition: Callable, step: Callable, carry: tuple, state: Any) -> Any:
    return tf.while_loop(condition, step, carry, parallel_iterations=1)


def gradients(terms: Callable, trainable: Any, state: Any) -> tuple[Any, Any]:
    sources = [variable.value for variable in trainable]
    with tf.GradientTape() as tape:
        tape.watch(sources)
        values = terms()
    found: Any = tape.gradient(values, sources, unconnected_gradients=tf.UnconnectedGradients.ZERO)
    return values, [tf.convert_to_tensor(gradient) for gradient in found]


def vjp(function: Callable, x: Any, directions: Any) -> Any:
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tape.gradient(y, x, output_gradients=directions)
