"""Fits what a monitor adds to a model: each entity's profile, and one forecaster for them all."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import tensorflow as tf

from ...models.heads.forecaster import Forecaster, cycle_length, fit_forecaster
from ...readers.batch import Batch
from ...readers.series.clock import is_dated
from ...readers.series.points import ENTITY, TIME
from ...readers.splitting.splits import TEST, VALIDATION
from ...schemas.dataset import SHARED, Dataset
from ...schemas.errors import InputError
from ...schemas.model_options import ModelOptions
from ...schemas.results.monitoring import Monitoring
from ...schemas.signatures import FORECAST, PROFILE
from ...schemas.spans import DAY, settling_time
from ...serving.monitoring.fitting import History
from ...serving.monitoring.seasons import table_shape
from ...serving.monitoring.state import Profiles
from ...serving.monitoring.tails import DEFAULT_FALSE_EVENTS
from ..artifacts.points import read_points
from ..features.base import Tensors
from ..features.vocabulary import hashes, search
from .input_specs import Specs, spec

WARM_UP = (200, 50_000)
"""Between these counts of points, it lasts for three days, or two weeks of a weekly season."""
TRAINING_CELLS = 2**22
"""Of the windows that the forecaster is fitted on."""
CYCLE_ENTITIES = 16


@dataclass(frozen=True)
class FittedMonitor:
    """The names of the training entities, their profiles in that order, and the forecaster."""

    settings: Monitoring
    names: list[str]
    profiles: Profiles
    forecaster: Forecaster

    @property
    def weights(self) -> list[np.ndarray]:
        """All that decides an output."""
        tables = vars(self.profiles).values()
        return [np.array(self.names), *tables, *self.forecaster.get_weights()]

    def signatures(self) -> dict[str, tuple[Specs, Any]]:
        """By name, what each of its signatures takes, and its function."""
        tables = {name: tf.Variable(array) for name, array in vars(self.profiles).items()}
        known = hashes(tf.constant(self.names)).numpy()

        def profile(inputs: Tensors) -> Tensors:
            rows = search(hashes(inputs[ENTITY]), known, np.arange(len(known)))
            # An unknown entity is given no other's figures.
            found = {name: tf.gather(table, tf.maximum(rows, 0)) for name, table in tables.items()}
            for name, values in found.items():
                is_known = tf.reshape(rows >= 0, [-1] + [1] * (values.shape.rank - 1))
                found[name] = tf.where(is_known, values, tf.ones_like(values))
            return found | {"is_known": rows >= 0}

        shape = self.settings.window + 1, self.profiles.center.shape[1]
        return {
            PROFILE: (spec(ENTITY, "string"), profile),
            FORECAST: (spec(SHARED, "float32", *shape), lambda i: self.forecaster(i[SHARED])),
        }


def fit_monitor(examples_uri: str, dataset: Dataset, options: ModelOptions) -> FittedMonitor:
    """Fits on the points before the test split. An entity with too few is left to warm up."""
    earlier = {
        name: own.take(own.splits != TEST) for name, own in read_points(examples_uri).items()
    }
    fewest = min(WARM_UP[0], max(map(len, earlier.values())) // 2)
    entities = {name: own for name, own in earlier.items() if len(own) >= fewest}
    step, dated = dataset.reading.step or 1, is_dated(dataset)
    span = max(np.ptp(own.tensors[TIME]) for own in entities.values()) * dated
    shape = table_shape(span, step, len(entities) * dataset.features[0].shape[1])
    settle = settling_time(options.settle, step, dated)
    history = History.of(list(entities.values()), *shape, settle)

    window = max(dataset.features[0].shape[0], cycle_length(history.residuals[:CYCLE_ENTITIES]))
    later = [
        _later(own, len(kept))
        for own, kept in zip(entities.values(), history.residuals, strict=True)
    ]
    forecaster = fit_forecaster(options, *_windows(history, window, later))
    forecast = tf.function(forecaster.call, [tf.TensorSpec((None, window + 1, None))], False)
    profiles = history.completed(
        lambda x: {name: found.numpy() for name, found in forecast(x).items()}, window, later
    )
    seasons = _used(profiles.seasons)
    days, slots = seasons.shape[1:3]
    cycles = (14 if days > 1 else 3 * (slots > 1)) * DAY
    settings = Monitoring(
        entities=len(entities),
        days=days,
        slots=slots,
        window=window,
        warm_up=int(np.clip(math.ceil(cycles / step), *WARM_UP)),
        settle=settle,
        false_events=options.false_events or DEFAULT_FALSE_EVENTS,
    )
    return FittedMonitor(settings, list(entities), replace(profiles, seasons=seasons), forecaster)


def _later(points: Batch, kept: int) -> int:
    """How many of an entity's last points the forecaster is not fitted on."""
    return min(np.count_nonzero(points.splits == VALIDATION), kept // 4)


def _windows(history: History, window: int, later: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Random windows of the earlier points, and of the later ones."""
    sensors, random = history.residuals[0].shape[1], np.random.default_rng(0)
    each = max(TRAINING_CELLS // (window * sensors), 2000) // len(later) + 1
    splits: tuple[list[np.ndarray], ...] = [], []
    for entity, count in enumerate(later):
        points, limits = np.arange(len(history.residuals[entity])), history.limits(entity)
        for windows, own in zip(splits, np.split(points, [len(points) - count]), strict=True):
            chosen = random.permutation(own)[:each]
            windows.append(history.windows(entity, chosen, window).clip(-limits, limits))
    earlier, held_out = (np.concatenate(windows, dtype=np.float32) for windows in splits)
    if len(held_out) < 2:
        raise InputError("A monitor needs later rows to set its threshold on. Give more rows.")
    return earlier, held_out


def _used(seasons: np.ndarray) -> np.ndarray:
    """Without the axis of days, or of slots, if no entity differs along it."""
    for axis in (1, 2):
        if not np.ptp(seasons, axis=axis).any():
            seasons = seasons.take([0], axis)
    return seasons
