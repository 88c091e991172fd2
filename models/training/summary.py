"""What a trained model says about itself."""

import math

import numpy as np

from ...schemas.model_options import ModelOptions
from ...schemas.results.model_summary import ModelSummary
from ...schemas.slots.presets import DEFAULT, PRESETS
from ...schemas.slots.recipe import Recipe
from ..autoencoder import Autoencoder
from ..core.data_stats import DataStats, baseline_components
from ..likelihood import log_likelihood
from ..rows import Rows
from .validation import gate_measure

LIKELIHOOD_ROWS = 100


def summarise(
    model: Autoencoder, options: ModelOptions, stats: DataStats, validation: Rows, epochs: int
) -> ModelSummary:
    """Describes a trained model, and refuses one whose code has collapsed."""
    size, recipe = model.code.size, model.recipe
    findings, refusal = {}, None
    components = model.body.baseline_size or baseline_components(stats.pca, size)
    if recipe.is_sparse or recipe.code.has_posterior:
        active = model.code.active_units(np.asarray(model.encode(stats.sample.x))) or 0
        findings["active_units"] = active
        components = min(max(round(active), 1), components)
        if active < 0.5:
            setting = "penalties.sparsity.weight" if recipe.is_sparse else "code.weight"
            refusal = (
                f"The code collapsed: none of its {size} units is active, so it says nothing "
                f"about a row. Lower {setting}."
            )
    if recipe.code.has_posterior:
        rows = validation.sample(LIKELIHOOD_ROWS).x
        findings["log_likelihood"] = float(log_likelihood(model, rows).mean())
    return ModelSummary(
        presets=preset_names(recipe),
        code_size=size,
        bits=size if model.is_binary else options.bits or min(max(8 * math.ceil(size / 8), 16), 64),
        measure=gate_measure(options, recipe),
        pca_components=components,
        parameters=sum(math.prod(variable.shape) for variable in model.trainable_variables),
        epochs=epochs,
        refusal=refusal,
        metric=options.metric,
        findings=findings,
    )


def preset_names(recipe: Recipe) -> tuple[str, ...]:
    """Those named, and the branches that were chosen. As `--model`, they give this recipe again."""
    named = [name for name in recipe.presets if name != DEFAULT]
    # A branch that the user set against a preset would clash with it as a preset of its own.
    bodies = [PRESETS[name].get("body", {}) for name in named]
    branches = [
        branch
        for kind, branch in recipe.body.branches.items()
        if all(body.get(kind, branch) == branch for body in bodies)
    ]
    return tuple(dict.fromkeys([*branches, *named])) or (DEFAULT,)
