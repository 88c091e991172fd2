"""What training chose and found."""

from pydantic import Field

from ..base import Schema
from ..slots.presets import DEFAULT
from ..slots.recipe import Recipe
from .tuning import Tuning
from .units import Metric

PLAIN_PRESETS = {DEFAULT, "conv", "lstm"}
"""The names that the default model goes by, beside its goal's preset."""


class ModelSummary(Schema):
    """A trained model's sizes and findings, as its manifest and `run --json` hold them."""

    presets: tuple[str, ...]
    code_size: int
    bits: int
    measure: str
    """The name of the measure that the gate decides by."""
    pca_components: int
    """The size of the PCA that this code is compared with."""
    parameters: int
    epochs: int
    refusal: str | None = None
    """Why the model must not be served whatever it measures, such as a collapsed code."""
    findings: dict[str, float] = Field(default_factory=dict)
    """Figures that only some models have, such as `active_units` and `log_likelihood`."""
    form: str = ""
    """The kind of body and code. A retrained model keeps the codes of one with the same form."""
    metric: Metric | None = None
    """What `--metric` said. A retrained model keeps it."""
    training_digest: str = ""
    """Of the rows and settings that alone gave its weights. Empty if an older model guided them."""
    is_baseline: bool = False
    """Training did not improve on the baseline that it starts from, so the network is just that."""
    tuning: Tuning | None = None
    """What `--tune` tried."""


def form_of(recipe: Recipe) -> str:
    """Such as `stack plain sigmoid sparse`. It decides what a code's numbers and size mean."""
    words = recipe.body.kind, recipe.code.kind, recipe.code.activation, "sparse" * recipe.is_sparse
    return " ".join(words).strip()
