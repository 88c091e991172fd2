"""The default model never loses to its baseline: where it would, the baseline is exported."""

from ...models.baselines import ITQ_ROWS
from ...models.baselines.distances import detection_baselines
from ...models.training import untrained
from ...schemas.goals import GOALS
from ...schemas.model_options import ModelOptions
from ...schemas.results.model_summary import PLAIN_PRESETS, ModelSummary
from ...schemas.results.verdict import Verdict
from ..artifacts.transformed_examples import read_sample
from ..trainer.inspection import Inspection
from ..trainer.packaging import Sources, write_model

ROUNDING = 1e-4
"""A model that is PCA already differs from it by this much."""
FIELDS_KEPT = ("presets", "epochs", "form", "tuning", "training_digest")
"""The summary still describes the training, since those are the settings that repeat the run."""


def is_needed(verdict: Verdict, options: ModelOptions) -> bool:
    """Any higher squared error is enough. Other measures are noisier, and need a refusal.

    A monitor's baselines have no threshold and no state, so neither can stand in for it.
    """
    if GOALS[options.goal].follows_time or not (_is_default(options) and verdict.comparisons):
        return False
    against = verdict.comparisons[0]
    is_an_error = verdict.measure.startswith("squared error")
    return against.lost or (is_an_error and against.worse_by > ROUNDING)


def write_baseline(
    summary: ModelSummary,
    options: ModelOptions,
    sources: Sources,
    examples_uri: str,
    uri: str,
    name: str,
) -> None:
    """Writes the baseline as a Model artifact, at the sizes of the model that `summary` is of.

    `name` is the baseline's in the verdict.
    """
    options = options.model_copy(update={"code_size": summary.code_size, "bits": summary.bits})
    layout = sources.layout
    sample = read_sample(sources.transformed_uri, layout.width, ITQ_ROWS)
    autoencoder, own, _ = untrained(
        options, layout.blocks, sample, sources.validation, sources.pca, sources.predecessor
    )
    summary = own.model_copy(update={key: getattr(summary, key) for key in FIELDS_KEPT})
    distance = detection_baselines(sources.pca, summary.pca_components).get(name)
    inspection = Inspection.fitted(examples_uri, options, is_baseline=True)
    write_model(autoencoder, summary, options, sources, uri, distance, inspection=inspection)


def _is_default(options: ModelOptions) -> bool:
    """Someone who chose a model wants that one, or to hear that it lost."""
    goal = GOALS[options.goal]
    slots = options.body, options.code, options.loss, options.penalties, options.pretraining
    has_own_slots = any(slots) or (options.corruption and not goal.takes_any_noise)
    plain = {*PLAIN_PRESETS, goal.preset_for(options.recipe())}
    return plain.issuperset(options.model) and not has_own_slots
