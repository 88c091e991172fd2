"""What training minimises, and its gradients."""

from collections.abc import Sequence
from typing import Any, Protocol

from ..backends import Tensor, backend
from ..core.step import Batch, Graph


class Objective(Protocol):
    """A sum of named terms: an autoencoder, one of its layers, or a wrapper of either."""

    steps: Any

    @property
    def term_names(self) -> list[str]: ...
    @property
    def graphs(self) -> Sequence[Graph]: ...
    @property
    def variables(self) -> list[Any]: ...
    @property
    def trainable_variables(self) -> list[Any]: ...
    def terms(self, batch: Batch) -> Tensor: ...


def terms_and_gradients(objective: Objective, batch: Batch) -> tuple[Tensor, list[Tensor]]:
    """The terms, and the gradient of their sum by each trainable variable."""
    return backend.gradients(
        lambda: objective.terms(batch), objective.trainable_variables, objective.variables
    )
