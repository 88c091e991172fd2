"""How well cells that were hidden are filled."""

import numpy as np

from ...schemas.blocks import cell_blocks, spans
from .base import Predictor, Sample, if_finite

FOLDS = 10


def hidden_cell_error(predictor: Predictor, sample: Sample) -> np.ndarray:
    """Each row's mean error over its cells, of which a tenth are hidden at a time.

    A number's error is the absolute one. A category's is 1 if it gets another value, and else 0.
    """
    blocks = cell_blocks(sample.blocks)
    x, folds = sample.x, folds_of(sample)
    filled = np.zeros_like(x)
    for fold in range(folds.max() + 1):
        hidden = folds == fold
        filled[hidden] = predictor.impute(np.where(hidden, np.nan, x))[hidden]
    errors = []
    for block, span in zip(blocks, spans(blocks), strict=True):
        if block.is_numbers:
            errors.append(abs(filled[:, span] - x[:, span]))
        elif block.width > 1:
            # The last slot is for rare values, and has no name to fill a cell with.
            chosen = filled[:, span][:, :-1].argmax(axis=1)
            errors.append(1 - np.take_along_axis(x[:, span], chosen[:, None], axis=1))
    cells = np.hstack(errors)
    return if_finite(filled, np.nansum(cells, axis=1) / np.sum(~np.isnan(cells), axis=1).clip(1))


def folds_of(sample: Sample) -> np.ndarray:
    """int [rows, width]: the turn on which each column is hidden, or -1 if it never is."""
    blocks = cell_blocks(sample.blocks)
    widths = [w for b in blocks for w in ([1] * b.width if b.is_numbers else [b.width])]
    draws = np.random.default_rng(0).random((len(sample.x), len(widths)))
    folds = np.repeat(draws.argsort(axis=1) % FOLDS, widths, axis=1)
    return np.pad(folds, [(0, 0), (0, sample.x.shape[1] - sum(widths))], constant_values=-1)


def basis(sample: Sample) -> str:
    """Says how the holes were made."""
    return "cells were hidden at random. Real holes may be harder to fill, if they are not random"
