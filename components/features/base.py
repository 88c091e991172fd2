"""The interface of a kind of feature."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import tensorflow as tf

from ...schemas.blocks import Block
from ...schemas.dataset import Dataset, Feature
from ...schemas.results.units import Units
from .display import Drawing, format_cell

Tensors = Mapping[str, Any]
"""Raw tensors by name, each with the batch as its first axis."""

Column = tuple[str, str | int | None]
"""Names a column of a row: its feature, and a token or an index. None is a category's rare slot."""


@dataclass(frozen=True)
class FeatureKind:
    """Turns raw tensors of one kind into some columns of a flat row, and back.

    A subclass must define `blocks`, `transform` and `inverse_transform`. The last two become part
    of the SavedModel, so they must be made of TensorFlow ops.

    Attributes:
        features: The features that this object handles: one, unless `is_shared`.
        dataset: The data set that they belong to.
        units: What `fit` learned. It is empty until then.
    """

    features: tuple[Feature, ...]
    dataset: Dataset
    units: Units

    is_shared: ClassVar[bool] = False
    """Whether one object handles all features of the kind, so that one op serves any number."""

    @classmethod
    def claims(cls, feature: Feature) -> bool:
        """Whether to take `feature` over from the kind that the readers gave it."""
        return False

    @classmethod
    def conform(cls, raw: Tensors, feature: Feature) -> Any:
        """Gives the feature's tensor in its fixed shape, [n, *feature.shape]."""
        return raw[feature.tensor]

    @property
    def feature(self) -> Feature:
        """The one feature of a kind that is not shared."""
        return self.features[0]

    @property
    def blocks(self) -> list[Block]:
        """What `transform` gives. A block's kind picks its loss and the layers that read it."""
        raise NotImplementedError

    @property
    def width(self) -> int:
        """The count of columns that `transform` gives."""
        return sum(block.width for block in self.blocks)

    @property
    def columns(self) -> list[Column]:
        """A name for each column. Columns of two models that have one name mean the same."""
        return [(self.feature.name, index) for index in range(self.width)]

    def analyze(self, raw: Tensors) -> list[Any]:
        """Gives statistics of one batch of training rows. Those of two batches merge with `+`."""
        return []

    def fit(self, statistics: list[Any]) -> Units:
        """Takes the sums of what `analyze` gave, and gives this kind's part of the units."""
        return Units()

    def transform(self, raw: Tensors) -> Any:
        """Gives float32 [n, width] for conformed tensors, with NaN for what is missing."""
        raise NotImplementedError

    def inverse_transform(self, x: Any, given: Tensors) -> dict[str, Any]:
        """Gives raw tensors, in their own dtypes and units, for `x` of shape [n, width].

        `given` has the raw inputs if the caller has them, for whatever a row does not hold.
        """
        raise NotImplementedError

    def realize(self, x: Any, given: Tensors) -> dict[str, Any]:
        """As `inverse_transform`, but gives values that can occur, such as whole numbers."""
        return self.inverse_transform(x, given)

    def impute(self, x: Any, given: Tensors) -> dict[str, Any]:
        """Gives the raw tensors `given`, with holes filled from `x`. By default none is."""
        return {feature.tensor: tf.identity(given[feature.tensor]) for feature in self.features}

    def convert(self, x: np.ndarray, source: Any) -> np.ndarray:
        """Gives [n, width] for `x`, which `source`, this kind in another model, transformed."""
        return self.reindex(x, source, fill=0)

    def reindex(self, x: np.ndarray, source: "FeatureKind", fill: float) -> np.ndarray:
        """Picks this object's columns from those of `source` by name, or else `fill`."""
        index = {column: place for place, column in enumerate(source.columns)}
        padded = np.pad(x, [(0, 0), (0, 1)], constant_values=fill)
        return padded[:, [index.get(column, -1) for column in self.columns]]

    def draw(self, x: np.ndarray, raw: Tensors) -> list[Drawing]:
        """Shows rows in the report. `x` is [n, width], and `raw` is its inverse, as arrays."""
        return [self.draw_values(feature, raw) for feature in self.features if not feature.ignored]

    def draw_values(self, feature: Feature, raw: Tensors) -> Drawing:
        """Shows a feature whose cells are single values."""
        cells = raw[feature.tensor]
        cells = cells if feature.position is None else cells[:, feature.position]
        return Drawing(feature.name, "value", list(map(format_cell, cells)))

    def describe(self, feature: Feature) -> str:
        """Says in a few words what the training rows held, for the report's table of features."""
        return " \N{MULTIPLICATION SIGN} ".join(map(str, feature.shape))


def requiring(condition: Any, message: Any) -> Any:
    """A context whose ops run only if all of `condition` holds. Else the request fails."""
    # `tf.Assert` would add a conditional branch, which is slow to trace, save and load.
    check = tf.raw_ops.Assert(condition=tf.reduce_all(condition), data=[message])
    return tf.control_dependencies([check])
