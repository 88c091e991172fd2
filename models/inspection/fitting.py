"""Fits an `Inspector` to pictures of good parts."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain, islice
from typing import Any

import numpy as np
from keras import ops

from ..baselines import fit_pca
from ..heads.calibration import Calibration
from ..rows import Rows
from .gaussians import Gaussians, Moments
from .inspector import Deviations, Inspector, Projection, by_pca, projected, scored, sides_of
from .patches import Patches

MAX_PICTURES = 1000
MAX_VALUES = 2**28
"""Of all the pictures' projected patches, which are held at two bytes each."""
PICTURES_PER_CALL = 8
FIRST_CALLS, PATCHES_PER_CALL = 8, 2048
"""The projections are fitted on so many patches from each of the first calls."""
MAX_COMPONENTS = 128
FOLDS = 5
MAX_ROUNDS = 3
FAR_OUT = 3
"""Tukey's fence, in interquartile ranges of the scores' logarithms."""


def fit_inspector(
    pictures: np.ndarray, patches: Patches, is_clean: bool, is_baseline: bool = False
) -> Inspector:
    """Fits it to as many of the first pictures as memory allows.

    Args:
        pictures: uint8 [n, height, width, channels], in random order.
        patches: Gives their features.
        is_clean: None is faulty. Else those that score far above the rest are left out.
        is_baseline: The score is to be PCA's error alone, as the gate's baseline has it.
    """
    calls = (
        patches(ops.cast(pictures[start : start + PICTURES_PER_CALL], "float32"))
        for start in range(0, len(pictures), PICTURES_PER_CALL)
    )
    first = list(islice(calls, FIRST_CALLS))
    projections = [_projection(grids) for grids in zip(*first, strict=True)]
    sides, calls = sides_of(first[0]), chain(_popped(first), calls)
    if is_baseline:
        scores = np.concatenate([by_pca(projections, grids)[1] for grids in calls])
        return Inspector(projections, [], Calibration(scores[is_clean | ~_far_out(scores)]))
    levels = _gathered(projections, calls, len(pictures))
    kept = np.arange(levels[0].shape[1])
    deviations, scores = _cross_validated(levels, kept, sides)
    # Like faults vouch for each other, so some stand out only when the worst have gone.
    for _ in range(0 if is_clean else MAX_ROUNDS):
        if not (is_faulty := _far_out(scores)).any():
            break
        deviations, scores = _cross_validated(levels, kept := kept[~is_faulty], sides)
    return Inspector(projections, deviations, Calibration(scores))


def _popped(items: list[Any]) -> Iterator[Any]:
    while items:
        yield items.pop(0)


def _projection(grids: Sequence[Any]) -> Projection:
    random = np.random.default_rng(0)
    flat = (np.reshape(grid, (-1, grid.shape[-1])) for grid in grids)
    sample = np.concatenate(
        [rows[random.permutation(len(rows))[:PATCHES_PER_CALL]] for rows in flat]
    )
    return Projection(fit_pca(Rows.of(sample), MAX_COMPONENTS))


def _gathered(
    projections: Sequence[Projection], calls: Iterator[Sequence[Any]], count: int
) -> list[np.ndarray]:
    """What `projected` gives, for as many of the `count` pictures as fit."""
    levels, start = [], 0
    for grids in calls:
        parts = [np.asarray(part) for part in projected(projections, grids)]
        if not levels:
            count = min(count, MAX_VALUES // sum(part[:, 0].size for part in parts))
            levels = [np.empty((len(p), count, *p.shape[2:]), np.float16) for p in parts]
        for level, part in zip(levels, parts, strict=True):
            level[:, start : start + PICTURES_PER_CALL] = part[:, : count - start]
        if (start := start + PICTURES_PER_CALL) >= count:
            break
    return levels


def _cross_validated(
    levels: Sequence[np.ndarray], pictures: np.ndarray, sides: Sequence[tuple[int, int]]
) -> tuple[list[Deviations], np.ndarray]:
    """Fits each level to these pictures, and scores each by Gaussians that have not seen it.

    A Gaussian flatters its own pictures greatly, so only such scores can set a threshold.
    """
    folds, layers, deviations = np.array_split(pictures, min(FOLDS, len(pictures))), [], []
    for level in levels:
        moments = [Moments.of(level[:, fold]) for fold in folds]
        total = reduce(Moments.plus, moments)
        by_fold = [
            Gaussians.of(total.plus(own, -1)).distances(level[:, fold])
            for fold, own in zip(folds, moments, strict=True)
        ]
        distances = np.concatenate(by_fold, axis=1)
        layers.append(Deviations(Gaussians.of(total), distances))
        deviations.append(layers[-1].standardised(ops.convert_to_tensor(distances)))
    return layers, np.asarray(scored(deviations, sides)[1])


def _far_out(scores: np.ndarray) -> np.ndarray:
    low, high = np.quantile(logs := np.log1p(scores), [0.25, 0.75])
    return logs > high + FAR_OUT * (high - low)
