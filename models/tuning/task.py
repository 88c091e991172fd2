"""The rows that every trial is trained and measured on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from keras_tuner import HyperParameters

from ...schemas.blocks import Block
from ...schemas.errors import DivergedError
from ...schemas.model_options import ModelOptions
from ...schemas.results.tuning import Values
from ..backends import Devices
from ..backends.devices import devices_for
from ..baselines import Pca
from ..building import build
from ..comparison.predictor import InMemoryPredictor
from ..heads import fit_heads
from ..measures import MEASURES, Sample
from ..rows import Rows
from ..training import Progress, train
from ..training.plan import Plan
from .space import search_space, with_settings

MAX_ROWS = 10_000
MAX_CELLS = 2**24
WITHOUT_LABELS = ("retrieval", "detection")
"""Hashes and anomaly scores are made without labels, so labels do not choose between them."""


@dataclass(frozen=True)
class TuningTask:
    """The untuned settings, and the splits on which each trial is trained and measured."""

    options: ModelOptions
    blocks: Sequence[Block]
    error_groups: np.ndarray
    training: Rows
    validation: Rows
    pca: Pca

    def space(self) -> HyperParameters:
        """The hyperparameters to search, around those of the untuned model."""
        # A trial's `batch_size` is a setting, which the replicas have yet to share.
        devices = Devices(devices_for(self.options.device).kind)
        model, _ = build(self.options, self.blocks, self.training, self.pca, devices=devices)
        plan = Plan.of(self.options, model, self.training.count, devices)
        return search_space(self.options, model.recipe, plan, self.training.count)

    def loss(self, settings: Values, on_progress: Callable[[Progress], None] | None) -> float:
        """Trains a model in full, and takes the gate's measure on the validation rows."""
        options, splits = with_settings(self.options, settings), (self.training, self.validation)
        model, summary, _ = train(options, self.blocks, *splits, self.pca, None, on_progress)
        if summary.refusal:
            raise DivergedError(summary.refusal)
        heads = fit_heads(model, summary, options, self.blocks, self.error_groups, *splits)
        measure = MEASURES[summary.measure]
        most = min(measure.max_rows or MAX_ROWS, max(MAX_CELLS // model.width, 256))
        x, labels = self.validation.sample(most)
        if summary.measure in WITHOUT_LABELS:
            labels = np.full_like(labels, -1)
        sample = measure.with_search(Sample(x, labels, self.blocks, options), self.training)
        loss = float(measure(InMemoryPredictor(heads), sample).mean())
        if not np.isfinite(loss):
            raise DivergedError(f"The {measure.title} is {loss}. Lower learning_rate.")
        return loss
