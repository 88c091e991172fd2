"""What a model holds of the training rows, to stand for normal data."""

from collections.abc import Sequence

import keras
import numpy as np

from ...schemas.blocks import Block
from ...schemas.goals import GOALS
from ...schemas.model_options import ModelOptions
from ..core.clusters import MOST_CLUSTERS, cluster_means
from .fitted import in_batches
from .neighbours import Neighbours
from .suspects import WIDE_CIRCLE, radii, suspect_rows
from .warp import Warp

MOST_CELLS = 2**21
"""In all the reference points. It bounds the time of scoring a row, as the next does."""
MOST_NEIGHBOUR_CELLS = 2**14
FEWEST_POINTS, MOST_POINTS = 64, 8192
FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 3, 32

MOST_UNTRUSTED = 1024
"""Rows to hold from data with anomalies. Among more, an anomaly finds its like."""
CIRCLE_SHARE = 0.03
"""Of the trusted rows. A few anomalies are still among them, which many neighbours outweigh."""
TOLL = 0.35
"""Of a trusted row's wide circle. Scores then rise smoothly towards the edge of the trusted rows.
Otherwise they would jump there, and the normal rows just outside would look like anomalies."""


def fit_neighbours(x: np.ndarray, blocks: Sequence[Block], options: ModelOptions) -> Neighbours:
    """Only a model made to `detect` holds single rows. Any other holds means of ten or more."""
    most = _most_points(x)
    if GOALS[options.goal].scorer == "centroids":
        return Neighbours(keras.layers.Identity(), cluster_means(x, min(most, MOST_CLUSTERS)), 2)
    count = max(min(MOST_NEIGHBOUR_CELLS // x.shape[1], MOST_NEIGHBOURS), FEWEST_NEIGHBOURS)
    if options.clean:
        return Neighbours(*_warped(x[:most], blocks), count)
    x = x[: min(most, MOST_UNTRUSTED)]
    warp, points = _warped(x[~suspect_rows(_warped(x, blocks)[1])], blocks)
    count = min(count, max(round(CIRCLE_SHARE * len(points)), 5))
    return Neighbours(warp, points, count, TOLL * radii(points, WIDE_CIRCLE))


def with_more(neighbours: Neighbours, x: np.ndarray) -> Neighbours:
    """Adds further clean rows, as far as there is room."""
    points = np.concatenate([neighbours.points, in_batches(neighbours.warp, x)])
    return Neighbours(neighbours.warp, points[: _most_points(x)], neighbours.count)


def _most_points(x: np.ndarray) -> int:
    return int(np.clip(MOST_CELLS // x.shape[1], FEWEST_POINTS, MOST_POINTS))


def _warped(x: np.ndarray, blocks: Sequence[Block]) -> tuple[Warp, np.ndarray]:
    warp = Warp(x, blocks)
    return warp, in_batches(warp, x)
