"""Running a function of tensors on NumPy rows, a batch at a time."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import ops

MAX_BATCH_ROWS = 512
MAX_BATCH_CELLS = 2**21


def in_batches(function: Callable[..., Any], *arrays: np.ndarray) -> Any:
    """Runs a function of tensors in bounded memory. Its results may be nested."""
    size = int(np.clip(MAX_BATCH_CELLS // max(arrays[0][:1].size, 1), 1, MAX_BATCH_ROWS))
    parts = [
        function(*(ops.convert_to_tensor(array[start : start + size]) for array in arrays))
        for start in range(0, len(arrays[0]), size)
    ]
    return keras.tree.map_structure(lambda *each: np.concatenate(each), *parts)
