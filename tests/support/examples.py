"""Rows as serialized `tf.Example`s."""

import numpy as np
import tensorflow as tf


def serialized(rows):
    """Each row is a dict, whose values pick their lists by their types, or is already bytes."""
    return np.array([row if isinstance(row, bytes) else _example(row) for row in rows], object)


def _example(row):
    example = tf.train.Example()
    for key, cell in row.items():
        feature = example.features.feature[key]
        if cell is None:
            continue
        values = cell if isinstance(cell, list) else [cell]
        if all(isinstance(value, str | bytes) for value in values):
            feature.bytes_list.SetInParent()
            feature.bytes_list.value.extend(v.encode() if type(v) is str else v for v in values)
        elif isinstance(values[0], int):
            feature.int64_list.value.extend(values)
        else:
            feature.float_list.value.extend(values)
    return example.SerializeToString()
