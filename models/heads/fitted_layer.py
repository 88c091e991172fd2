"""The base of the heads' layers, which are fitted in NumPy and run in `keras.ops`."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import ops

MAX_BATCH_ROWS = 512
MAX_BATCH_CELLS = 2**21


class FittedLayer(keras.Layer):
    """A layer whose weights are found before it is made, and never trained."""

    def __init__(self) -> None:
        super().__init__()
        self.built = True

    def add_constant(self, values: np.ndarray, dtype: str = "float32") -> Any:
        """Returns a weight that holds these values and is not trained."""
        weight = self.add_weight(values.shape, "zeros", dtype, trainable=False)
        weight.assign(values.astype(dtype))
        return weight


def in_batches(function: Callable[..., Any], *arrays: np.ndarray) -> Any:
    """Runs a function of tensors in bounded memory. Its results may be nested."""
    size = int(np.clip(MAX_BATCH_CELLS // max(arrays[0][:1].size, 1), 1, MAX_BATCH_ROWS))
    parts = [
        function(*(ops.convert_to_tensor(array[start : start + size]) for array in arrays))
        for start in range(0, len(arrays[0]), size)
    ]
    return keras.tree.map_structure(lambda *each: np.concatenate(each), *parts)
