"""The data as it was read, a line for each feature."""

from typing import NamedTuple

import numpy as np

from ..features.layout import Layout

MOST_LISTED = 100


class Column(NamedTuple):
    name: str
    kind: str
    detail: str
    missing: float
    """The share of the given rows in which it has no value at all."""


def columns(layout: Layout, x: np.ndarray) -> list[Column]:
    groups = layout.error_groups
    listed = []
    for feature in layout.dataset.features[:MOST_LISTED]:
        owners = [layout.error_names.index(name) for name in feature.channels or (feature.name,)]
        cells = x[:, np.isin(groups, owners)]
        missing = float(np.isnan(cells).all(axis=1).mean()) if cells.size else 0
        detail = "accepted, and ignored" if feature.ignored else layout.describe(feature)
        listed.append(Column(feature.name, feature.display_kind, detail, missing))
    return listed
