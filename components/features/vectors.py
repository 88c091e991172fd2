"""Which numbers are scaled together as one vector, so that the distances between rows are kept."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...models.measures.distances import LENGTH_TOLERANCE, common_length
from ...schemas.dataset import Feature
from ...schemas.results.units import Scaling, VectorRule
from .scaling import ColumnStatistics


def scale_vectors(
    statistics: ColumnStatistics,
    columns: list[int],
    features: Sequence[Feature],
    rule: VectorRule,
) -> Scaling:
    """The scaling of some columns, in which all those of one vector share a spread.

    Args:
        statistics: Of the training rows.
        columns: The columns of `statistics` to scale.
        features: The feature that each of those belongs to.
        rule: Which numbers count as a vector, and under which metric.
    """
    by_column = statistics.scaling(columns)
    center, spread = np.array(by_column.center), np.array(by_column.spread)
    cosine, euclidean = [], []
    for own in _candidates(features, rule):
        values = statistics.sample[:, np.take(columns, own)]
        # Any other length would be lost, and may only show that one large column hardly varies.
        is_unit = math.isclose(common_length(values) or 0, 1, rel_tol=LENGTH_TOLERANCE)
        if rule == "cosine" or (is_unit and rule != "euclidean"):
            center[own], spread[own] = 0, len(own) ** -0.5
            cosine.append(tuple(own))
        elif rule == "euclidean" or (rule == "any" and features[own[0]].is_vector):
            varies = np.nan_to_num(values - center[own]).any(axis=0)
            spread[own] = np.sqrt(np.mean(np.square(spread[own]) * varies)) or 1
            euclidean.append(tuple(own))
    return Scaling(
        center=center.tolist(),
        spread=spread.tolist(),
        cosine=tuple(cosine),
        euclidean=tuple(euclidean),
    )


def _candidates(features: Sequence[Feature], rule: VectorRule) -> list[list[int]]:
    """The columns of each vector, and those of a table's numbers if they may be one too."""
    groups: dict[str | None, list[int]] = defaultdict(list)
    for column, feature in enumerate(features):
        if not feature.date:
            groups[feature.name if feature.is_vector else None].append(column)
    if len(groups) > 1:  # Numbers beside a vector are no part of it.
        groups.pop(None, None)
    return [own for own in groups.values() if rule and len(own) > 1]
