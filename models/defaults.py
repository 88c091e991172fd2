"""All of a model that the settings left out, chosen from the data's shape and the goal."""

import math
from collections.abc import Sequence

import numpy as np

from ..schemas.blocks import Block
from ..schemas.errors import InputError
from ..schemas.goals import GOALS
from ..schemas.model_options import ModelOptions
from ..schemas.slots.combinations import check_conflicts, conflicts
from ..schemas.slots.recipe import Recipe
from ..schemas.slots.registry import BODIES
from ..schemas.slots.settings import BodySettings
from .backends.device_info import ONE_CPU, Devices
from .baselines import Pca
from .bodies.conv import default_filters
from .bodies.stack import BRANCHES
from .rows import Chunk

MIN_BITS, MAX_BITS = 32, 256
"""Of a hash whose size is chosen from the data. One that gathers topics gets the fewest."""
DEFAULT_NECK = 16
ERRORS = ("_error", "_denoising")
"""The suffixes of the measures that more training is sure to lower."""
FEW_EMBEDDINGS = 2400
ACCELERATED_WIDTH = 2
"""Multiplies the default widths of a model that is scaled up."""
MIN_ROWS_TO_SCALE_UP = 1000
"""With fewer, the rows limit the model, and a larger one only memorises them sooner."""


def recipe_and_code_size(
    options: ModelOptions,
    blocks: Sequence[Block],
    sample: Chunk,
    rows: int,
    pca: Pca,
    devices: Devices = ONE_CPU,
) -> tuple[Recipe, int]:
    """Returns the recipe with nothing left open, and the code's size, for `rows` training rows."""
    recipe, goal = options.recipe(), GOALS[options.goal]
    # The settings passed these checks before, but without any plugin loaded.
    check_conflicts(recipe)
    goal.check(recipe)
    code_size = _code_size(options, recipe, blocks, pca)
    code = goal.code_defaults(recipe, code_size)
    recipe = recipe.changed(body=_default_body(recipe), code=code and code | options.code)
    recipe = recipe.changed(body=_branches(recipe, blocks))
    recipe = _for_few_embeddings(options, recipe, blocks, rows)
    open_body, recipe = recipe.body, _completed(recipe, blocks, sample, rows, code_size)
    if is_scaled_up(options, recipe, rows, devices):
        recipe = recipe.changed(body=_widened(open_body, recipe.body, blocks))
    if unused := options.unused_settings(recipe, is_complete=True):
        raise InputError(str(unused[0]))
    return recipe, code_size


def _for_few_embeddings(
    options: ModelOptions, recipe: Recipe, blocks: Sequence[Block], rows: int
) -> Recipe:
    """Noise and soft targets, without which a hash would learn so few rows by heart."""
    is_open = "nca" in recipe.penalties and not (options.penalties or recipe.is_corrupted)
    if not (options.backbone and is_open and len(blocks) == 1 and rows < FEW_EMBEDDINGS):
        return recipe
    return recipe.changed(
        corruption={"kind": "gaussian", "level": 0.6},
        penalties={"nca": {"temperature": 1, "softness": 0.05}},
    )


def is_scaled_up(options: ModelOptions, recipe: Recipe, rows: int, devices: Devices) -> bool:
    """Whether the defaults spend an accelerator on a wider model and a longer run.

    That lowers an error. It could make a detector copy anomalies, or a hash memorise its rows.
    """
    measure = GOALS[options.goal].measure(recipe)
    wants_low_error = measure is None or measure.endswith(ERRORS)
    gains = wants_low_error and recipe.code.kind == "plain" and rows >= MIN_ROWS_TO_SCALE_UP
    return devices.is_accelerator and gains


def _code_size(options: ModelOptions, recipe: Recipe, blocks: Sequence[Block], pca: Pca) -> int:
    """Enough for 90 % of the variance, up to 32, half the columns and a third of the rank."""
    enough = 1 + int(np.searchsorted(pca.variances.cumsum(), 0.9 * pca.total_variance))
    if recipe.code.kind == "binary":
        two_for_each = int(np.clip(2 ** math.ceil(math.log2(2 * enough)), MIN_BITS, MAX_BITS))
        return (
            options.bits
            or options.code_size
            or (MIN_BITS if recipe.matches_topics else two_for_each)
        )
    if size := options.code_size or GOALS[options.goal].code_size:
        return size
    if size := BODIES[recipe.body.kind].default_code_size:
        return size
    columns = sum(1 if block.is_category else block.width for block in blocks)
    size = max(min(enough, columns // 2, pca.rank // 3, 32), 2 if pca.rank > 2 else 1)
    return max(2 * size, 16) if recipe.is_sparse else size


def _completed(
    recipe: Recipe, blocks: Sequence[Block], sample: Chunk, rows: int, code_size: int
) -> Recipe:
    loss = recipe.loss.kind or "squared"
    if recipe.loss.kind is None and recipe.code.has_posterior:
        is_binary = all(block.is_image for block in blocks) and np.isin(sample.x, (0, 1)).all()
        loss = "cross_entropy" if is_binary and recipe.pretraining != "pca" else "gaussian"
    has_own_start = loss == "cross_entropy" or recipe.body.initialises_itself
    noise = recipe.corruption.kind
    if noise == "auto":
        noise = "masking" if any(block.is_text for block in blocks) else "gaussian"
    return recipe.changed(
        body={
            "hidden": _hidden(recipe.body, sample.x.shape[1], rows, code_size),
            "neck": _neck(recipe.body, code_size),
        },
        loss={"kind": loss},
        corruption={"kind": noise},
        pretraining=recipe.pretraining or ("none" if has_own_start else "pca"),
    )


def _default_body(recipe: Recipe) -> dict[str, str]:
    """A built-in body may claim some models for itself, unless the user has named one."""
    if "kind" in recipe.body.model_fields_set:
        return {}
    for kind, (_, settings) in BODIES.built_in.items():
        is_claimed = settings and settings.is_default_for(recipe)
        if is_claimed and not any(conflicts(recipe.changed(body={"kind": kind}))):
            return {"kind": kind}
    return {}


def _branches(recipe: Recipe, blocks: Sequence[Block]) -> dict[str, str | None]:
    kinds = {block.kind for block in blocks}
    if recipe.body.image == "conv" and kinds == {"sequence"} and not recipe.body.sequence:
        return {"image": None, "sequence": "conv"}
    if not recipe.lets_data_choose_branches:
        return {}
    chosen = {}
    for kind, branch in BRANCHES.items():
        suited = [branch.suits(block) for block in blocks if block.kind == kind]
        if suited and all(suited) and getattr(recipe.body, kind) is None:
            chosen[kind] = branch.kind
    return chosen


def _hidden(body: BodySettings, width: int, rows: int, code_size: int) -> Sequence[int]:
    """Wider for more data, and halving towards the code."""
    if body.hidden is not None:
        return body.hidden
    if not body.has_dense_layers:
        return ()
    depth = body.depth if body.depth is not None else 1 if body.branches else 2
    limit = 256 if body.branches else body.max_default_width
    widest = 2 ** round(math.log2(np.clip(math.sqrt(rows * min(width, 1000)) / 8, 64, limit)))
    narrowest = max(min(widest, 128), 2 * code_size)
    return [max(widest >> layer, narrowest) for layer in range(depth)]


def _widened(
    given: BodySettings, chosen: BodySettings, blocks: Sequence[Block]
) -> dict[str, list[int]]:
    """The widths that were not given. Images that need different levels keep their filters."""
    widths = {"hidden": chosen.hidden or ()} if given.hidden is None else {}
    filters = {tuple(default_filters(block.shape)) for block in blocks if block.is_image}
    if given.image == "conv" and given.filters is None and len(filters) == 1:
        widths["filters"] = filters.pop()
    return {name: [ACCELERATED_WIDTH * size for size in sizes] for name, sizes in widths.items()}


def _neck(body: BodySettings, code_size: int) -> int | None:
    """For the convolutions that are chosen here, unless the code would need all their channels."""
    is_chosen = body.image == "conv" and body.filters is None and code_size <= 256
    return body.neck or (DEFAULT_NECK if is_chosen else None)
