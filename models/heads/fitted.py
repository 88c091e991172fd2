"""What the parts of the heads share: they are fitted in NumPy and run in `keras.ops`."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import ops

BATCH_ROWS = 512


class Fitted(keras.Layer):
    """A layer whose weights are found before it is made, and never trained."""

    def __init__(self) -> None:
        super().__init__()
        self.built = True

    def keep(self, values: np.ndarray, dtype: str = "float32") -> Any:
        weight = self.add_weight(values.shape, "zeros", dtype, trainable=False)
        weight.assign(values.astype(dtype))
        return weight


def in_batches(function: Callable[..., Any], *arrays: np.ndarray) -> Any:
    """Runs a function of tensors in bounded memory. Its results may be nested."""
    parts = [
        function(*(ops.convert_to_tensor(array[start : start + BATCH_ROWS]) for array in arrays))
        for start in range(0, len(arrays[0]), BATCH_ROWS)
    ]
    return keras.tree.map_structure(lambda *each: np.concatenate(each), *parts)
