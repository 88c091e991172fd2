"""The Keras optimizer that a plan names."""

from collections.abc import Sequence
from typing import Any

import keras

from ...schemas.errors import InputError
from ..backends import backend
from .plan import Plan


def optimizer_for(plan: Plan, trainable: Sequence[Any]) -> Any:
    """A built optimizer for these variables. Weight decay applies to kernels alone."""
    optimizer = _named(plan)
    optimizer.exclude_from_weight_decay([v for v in trainable if not v.name.endswith("kernel")])
    optimizer.build(trainable)
    return optimizer


def _named(plan: Plan) -> Any:
    if plan.optimizer == "adamw":
        return backend.AdamW(plan.learning_rate, plan.weight_decay, beta_2=0.99, epsilon=1e-10)
    config = {"learning_rate": plan.learning_rate}
    try:
        return keras.optimizers.get({"class_name": plan.optimizer, "config": config})
    except (ValueError, TypeError):
        raise InputError(
            f"There is no optimizer {plan.optimizer!r}. Use lbfgs, cg, or one that Keras names, "
            "such as adamw, adam, rmsprop, adagrad or sgd."
        ) from None
