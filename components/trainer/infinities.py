"""An infinity is a missing cell to every signature but those that score."""

import math
from contextlib import suppress
from typing import Any

import tensorflow as tf

from ...schemas.dataset import Dataset
from ..features.base import Tensors

FAR = 1e38


def as_far_values(raw: Tensors, dataset: Dataset) -> Tensors:
    """Makes each infinity a number far outside any range, unless `--missing` names it."""
    bounds = {"-": -FAR, "+": FAR}
    for spelling in dataset.missing:
        with suppress(ValueError):
            if math.isinf(value := float(spelling)):
                bounds["+" if value > 0 else "-"] = value

    def bounded(cells: Any) -> Any:
        clipped = tf.clip_by_value(cells, bounds["-"], bounds["+"])
        return tf.where(tf.math.is_inf(cells), clipped, cells)

    return {**raw, **{name: bounded(cells) for name, cells in _floats(raw, dataset).items()}}


def has_infinity(raw: Tensors, dataset: Dataset) -> Any:
    """A scalar: whether `as_far_values` could change any of these rows."""
    found = [tf.reduce_any(tf.math.is_inf(cells)) for cells in _floats(raw, dataset).values()]
    return tf.reduce_any([False, *found])


def _floats(raw: Tensors, dataset: Dataset) -> Tensors:
    names = (feature.tensor for feature in dataset.features if not feature.date)
    return {name: raw[name] for name in names if raw[name].dtype.is_floating}
