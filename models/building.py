"""From settings and data to an untrained autoencoder."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import keras
import numpy as np

from ..schemas.blocks import Block
from ..schemas.errors import InputError
from ..schemas.model_options import ModelOptions
from ..schemas.slots.recipe import Recipe
from .autoencoder import Autoencoder
from .baselines import Pca, fit_pca
from .bodies import BODIES
from .core.start import Start
from .defaults import recipe_and_code_size
from .registry import load_plugins
from .rows import Chunk, Rows
from .training.teacher import Predecessor, can_be_aligned

SAMPLE_CELLS = 2**23
MOST_PARAMETERS = 2**28


def build_for(
    x: np.ndarray,
    labels: np.ndarray | None = None,
    blocks: Sequence[Block] | None = None,
    **options: Any,
) -> Autoencoder:
    """A model for these rows, ready for Keras's `compile` and `fit`.

    `options` are those of `ModelOptions`. Without `blocks`, each column is a number.
    """
    rows = Rows.of(np.asarray(x, np.float32), labels)
    blocks = blocks or [Block(name="x", kind="numbers", shape=x.shape[1:])]
    settings = ModelOptions(**options)
    return build(settings, blocks, rows, fit_pca(rows, max(256, settings.code_size or 0)))[0]


def build(
    options: ModelOptions,
    blocks: Sequence[Block],
    training: Rows,
    pca: Pca,
    predecessor: Predecessor | None = None,
    sample: Chunk | None = None,
) -> tuple[Autoencoder, Start]:
    """An untrained model. `sample` holds the rows to start it from, if not the usual ones."""
    load_plugins(options.plugins)
    sample = sample or training.sample(int(np.clip(SAMPLE_CELLS // len(pca.mean), 256, 2048)))
    recipe, code_size = recipe_and_code_size(options, blocks, sample, training.count, pca)
    _refuse_misfits(recipe, blocks, sample, code_size)
    if predecessor is None:  # A served code keeps its size, even if the rows have become narrower.
        _refuse_copying(recipe, sample.x.shape[1], code_size)

    keras.utils.set_random_seed(options.seed)
    model = Autoencoder(blocks, recipe, code_size, options.seed)
    old_codes = predecessor.codes(sample.x) if predecessor and not can_be_aligned(recipe) else None
    start = Start(pca, sample, max(code_size // 4, 1) if recipe.is_sparse else code_size, old_codes)
    model.start(start)
    weigh_penalties(model, start)
    return model, start


def weigh_penalties(model: Autoencoder, start: Start) -> None:
    if model.penalties:
        step = model.step(model.batch_of(start.sample.x[:512], start.sample.labels[:512]))
        for penalty in model.penalties.values():
            penalty.start(step, start.error * model.likeness.per_squared_error(start))


def _refuse_misfits(recipe: Recipe, blocks: Sequence[Block], sample: Chunk, code_size: int) -> None:
    width, kinds, body = sample.x.shape[1], {block.kind for block in blocks}, recipe.body
    for kind, branch in body.branches.items():
        if kind not in kinds:
            raise InputError(
                f"{branch} is for {kind}s, and this data has none. Leave it out, or say how to "
                f"read the data as {kind}s with --kind."
            )
    for block in blocks:
        if block.kind == "sequence" and body.future >= block.shape[0]:
            raise InputError(
                f"The longest sequence has {block.shape[0]} steps, too few to learn to predict "
                f"{body.future} from. Lower body.future, or use a longer --window."
            )
    sizes = [width, *(body.hidden or ()), code_size]
    if (weights := sum(map(math.prod, pairwise(sizes)))) > MOST_PARAMETERS:
        raise InputError(
            f"Layers of {sizes} need {weights:,} weights, and the limit is {MOST_PARAMETERS:,}. "
            "Lower --code-size or body.hidden."
        )
    laplacian = recipe.penalties.get("laplacian")
    if getattr(laplacian, "graph", None) == "labels" and sample.labels.max() < 1:
        raise InputError("penalties.laplacian.graph=labels needs two classes. Name --label.")


def _refuse_copying(recipe: Recipe, width: int, code_size: int) -> None:
    if code_size >= width and recipe.is_unconstrained and BODIES[recipe.body.kind].can_copy:
        smaller = f"Set --code-size below {width}, or add" if width > 1 else "Add"
        raise InputError(
            f"A code of {code_size} numbers could simply copy a row of {width}. {smaller} a preset "
            "that stops it: sparse, denoising or contractive."
        )
