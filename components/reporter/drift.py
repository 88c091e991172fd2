"""Drift of the training rows since the served version, by the same test as at scoring."""

import numpy as np

from ...readers import drift, histograms
from ...schemas.manifest import Manifest
from ..artifacts.statistics import read_sample

MIN_LISTED = 20
MAX_NEW_VALUES = 3


def drift_since(served: Manifest, manifest: Manifest, examples_uri: str) -> list[drift.Difference]:
    """Compares the training rows of `manifest` with the served version's, in shared columns."""
    # Counting needs a column for each of the new ones. Those without a match go unwatched.
    old = {(column.name, bool(column.edges)): column for column in served.usual.columns}
    columns, new_values = [], {}
    for column in manifest.usual.columns:
        match = old.get((column.name, bool(column.edges))) if column.watched else None
        columns.append(match or column.model_copy(update={"watched": False}))
        new_values[column.name] = [v for v in column.values if v not in columns[-1].values]
    sample = read_sample(examples_uri, "train")
    for feature in histograms.string_features(manifest.dataset):
        cells = sample[feature.tensor]
        sample[feature.tensor] = np.array([cell.decode(errors="replace") for cell in cells], object)
    rows = len(next(iter(sample.values())))
    counts = rows * histograms.shares_of(histograms.count(sample, columns, manifest.dataset))
    reference = served.usual.model_copy(update={"columns": tuple(columns)})
    differences = drift.compare(counts, reference, manifest.dataset, MIN_LISTED)
    return [_with_new_values(one, new_values[one.name]) for one in differences]


def _with_new_values(difference: drift.Difference, values: list[str]) -> drift.Difference:
    new = f"; new: {', '.join(values[:MAX_NEW_VALUES])}" if values else ""
    return difference._replace(description=difference.description + new)
