"""What a model holds of the training rows, to stand for normal data."""

from collections.abc import Sequence

import keras
import numpy as np

from ...schemas.blocks import Block
from ...schemas.goals import GOALS
from ...schemas.model_options import ModelOptions
from ..core.clusters import MOST_CLUSTERS, cluster_means
from .fitted import in_batches
from .neighbours import NearestNeighbours
from .outliers import WIDE_RADIUS, outlier_mask, radii
from .quantile_scaler import QuantileScaler

MAX_CELLS = 2**21
"""In all the reference points. It bounds the time of scoring a row, as the next does."""
MAX_NEIGHBOUR_CELLS = 2**14
MIN_POINTS, MAX_POINTS = 64, 8192
MIN_NEIGHBOURS, MAX_NEIGHBOURS = 3, 32

MAX_UNTRUSTED = 1024
"""Rows to keep from data with anomalies. With more, anomalies become each other's neighbours."""
NEIGHBOUR_SHARE = 0.03
"""Of the kept rows. A few anomalies are still among them, and many neighbours outweigh those."""
DISTANCE_PENALTY = 0.35
"""As a share of a kept row's wide radius. With it, scores rise smoothly towards the edge of the
kept rows. Without it they would jump there, and normal rows just outside would be flagged."""


def fit_neighbours(
    x: np.ndarray, blocks: Sequence[Block], options: ModelOptions
) -> NearestNeighbours:
    """The reference points for rows [n, width]: single rows or means of ten, as the goal says."""
    most = _most_points(x)
    if GOALS[options.goal].scorer == "centroids":
        return NearestNeighbours(
            keras.layers.Identity(), cluster_means(x, min(most, MOST_CLUSTERS)), 2
        )
    count = max(min(MAX_NEIGHBOUR_CELLS // x.shape[1], MAX_NEIGHBOURS), MIN_NEIGHBOURS)
    if options.clean:
        return NearestNeighbours(*_scaled(x[:most], blocks), count)
    x = x[: min(most, MAX_UNTRUSTED)]
    scaler, points = _scaled(x[~outlier_mask(_scaled(x, blocks)[1])], blocks)
    count = min(count, max(round(NEIGHBOUR_SHARE * len(points)), 5))
    return NearestNeighbours(scaler, points, count, DISTANCE_PENALTY * radii(points, WIDE_RADIUS))


def with_more_points(neighbours: NearestNeighbours, x: np.ndarray) -> NearestNeighbours:
    """Adds further clean rows, as far as there is room."""
    points = np.concatenate([neighbours.points, in_batches(neighbours.scaler, x)])
    return NearestNeighbours(neighbours.scaler, points[: _most_points(x)], neighbours.count)


def _most_points(x: np.ndarray) -> int:
    return int(np.clip(MAX_CELLS // x.shape[1], MIN_POINTS, MAX_POINTS))


def _scaled(x: np.ndarray, blocks: Sequence[Block]) -> tuple[QuantileScaler, np.ndarray]:
    scaler = QuantileScaler(x, blocks)
    return scaler, in_batches(scaler, x)
