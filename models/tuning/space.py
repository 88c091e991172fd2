"""The settings that a search may change: how a model is fitted, never what it is for.

The code's size, the noise and the penalties stay, since the measure would favour the easiest.
"""

import math
from collections.abc import Iterable
from typing import TypeVar

from keras_tuner import HyperParameters

from ...schemas.model_options import ModelOptions
from ...schemas.results.tuning import Values
from ...schemas.slots.recipe import Recipe
from ..training.plan import SCIPY_METHODS, Plan

ACTIVATIONS = ("silu", "gelu", "relu", "tanh")

Value = TypeVar("Value", int, str)


def search_space(options: ModelOptions, recipe: Recipe, plan: Plan, rows: int) -> HyperParameters:
    """Around the untuned model's recipe and plan, less all that the user or a preset has set."""
    space = HyperParameters()
    if plan.optimizer not in SCIPY_METHODS and options.learning_rate is None:
        rate = plan.learning_rate
        space.Float("learning_rate", rate / 4, rate * 4, sampling="log", default=rate)
    if options.batch_size is None:
        size = plan.batch_size
        _choice(space, "batch_size", size, [max(size // 2, 1), min(2 * size, rows)])
    if options.epochs is None:
        epochs = math.ceil(plan.steps / math.ceil(rows / plan.batch_size))
        _choice(space, "epochs", epochs, [math.ceil(epochs / 2), 2 * epochs, 3 * epochs])

    given, body = options.recipe().body, recipe.body
    if body.hidden and given.hidden is None:
        shapes = [[math.ceil(size * factor) for size in body.hidden] for factor in (0.5, 2)]
        if given.depth is None and len(body.activation) == 1:
            shapes.append([body.hidden[0], *body.hidden])
        _choice(space, "body.hidden", _joined(body.hidden), [_joined(shape) for shape in shapes])
    if body.hidden and "activation" not in given.model_fields_set:
        _choice(space, "body.activation", _joined(body.activation), ACTIVATIONS)
    return space


def changes(trial: HyperParameters) -> Values:
    """Where a trial departs from the untuned model."""
    return {hp.name: trial[hp.name] for hp in trial.space if trial[hp.name] != hp.default}


def with_settings(options: ModelOptions, values: Values) -> ModelOptions:
    """The options with these values, whose keys are spelt as for `--set`."""
    settings = options.model_dump()
    for name, value in values.items():
        slot, _, key = name.rpartition(".")
        (settings[slot] if slot else settings)[key] = value
    return ModelOptions.model_validate(settings)


def _choice(space: HyperParameters, name: str, default: Value, others: Iterable[Value]) -> None:
    space.Choice(name, sorted({default, *others}), default=default)


def _joined(parts: Iterable[object]) -> str:
    return ",".join(map(str, parts))
