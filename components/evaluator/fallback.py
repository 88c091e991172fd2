"""The default model never loses to its baseline: where it would, the baseline takes its place."""

from ...models.baselines import ITQ_ROWS
from ...models.training import untrained
from ...schemas.model_options import GOAL_PRESETS, ModelOptions
from ...schemas.results.model_summary import PLAIN_PRESETS, ModelSummary
from ...schemas.results.verdict import Verdict
from ..artifacts.transformed_examples import read_sample
from ..trainer.packaging import Sources, write_model

ROUNDING = 1e-4
"""A model that is PCA already differs from it by this much."""


def is_needed(verdict: Verdict, options: ModelOptions) -> bool:
    """Any higher error will do. Other measures are rougher, and must have been refused."""
    if not (_is_default(options) and verdict.comparisons):
        return False
    against = verdict.comparisons[0]
    is_an_error = verdict.measure.startswith("squared error")
    return against.lost or (is_an_error and against.worse_by > ROUNDING)


def write_baseline(
    summary: ModelSummary, options: ModelOptions, sources: Sources, uri: str
) -> None:
    """As a Model artifact, at the sizes of the trained model that `summary` tells of."""
    options = options.model_copy(update={"code_size": summary.code_size, "bits": summary.bits})
    layout = sources.layout
    sample = read_sample(sources.transformed_uri, layout.width, ITQ_ROWS)
    autoencoder, own, _ = untrained(
        options, layout.blocks, sample, sources.validation, sources.pca, sources.predecessor
    )
    # The name is still the one that gives this outcome when it is typed.
    kept = {
        name: getattr(summary, name)
        for name in ("presets", "epochs", "form", "tuning", "training_digest")
    }
    summary = own.model_copy(update=kept)
    write_model(autoencoder, summary, options, sources, uri, by_error=options.goal == "detect")


def _is_default(options: ModelOptions) -> bool:
    """Someone who chose a model wants that one, or to hear that it lost."""
    usual = {*PLAIN_PRESETS, *GOAL_PRESETS.get(options.goal, ())[:1]}
    slots = options.body, options.code, options.loss, options.penalties, options.pretraining
    is_noise_usual = options.goal in ("denoise", "detect") or not options.corruption
    return usual.issuperset(options.model) and not any(slots) and is_noise_usual
