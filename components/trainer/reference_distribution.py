"""What the manifest keeps of the training rows' distribution."""

import numpy as np

from ...models.rows import Rows
from ...readers import bins
from ...schemas.results.reference_distribution import Usual
from ..features.layout import Layout

SAMPLE_CELLS = 4_000_000
SAMPLE_ROWS = (200, 5_000)
RARE = "\0"
"""Stands for any value that is not in the vocabulary."""


def usual_rows(training: Rows, layout: Layout) -> Usual:
    x = training.sample(int(np.clip(SAMPLE_CELLS // layout.width, *SAMPLE_ROWS))).x
    raw = {name: np.asarray(cells) for name, cells in layout.inverse_transform(x).items()}
    # Restoring gives every cell a known value, even one that was rare or missing.
    for feature in layout.dataset.of_kind("category", "text"):
        block = x[:, layout.spans[feature.tensor]]
        tokens = np.array([*layout.units.vocabularies[feature.tensor], RARE], object)
        raw[feature.tensor] = np.where(np.isnan(block[:, 0]), "", tokens[block.argmax(axis=1)])
    return bins.usual(raw, layout.units.vocabularies, layout.dataset)
