"""What the Transform step learned from the training rows."""

from typing import Literal

from pydantic import Field

from ..base import Schema
from .domain import Domain

UNITS_FILE = "assets.extra/units.json"

Metric = Literal["cosine", "euclidean"]
VectorRule = Literal["", "unit", "any", Metric]
"""Which numbers are scaled as one vector and not column by column.

With "", none are. With `unit`, those that have unit length in every row are, under the cosine
metric. `any` adds all other vectors, under the Euclidean one. A metric's name forces that metric.
"""


class Scaling(Schema):
    """One entry per column of numbers, or per channel of a sequence."""

    center: tuple[float, ...] = ()
    spread: tuple[float, ...] = ()
    """The standard deviation, or a robust estimate of it."""
    cosine: tuple[tuple[int, ...], ...] = ()
    """The columns of each vector that is first brought to unit length."""
    euclidean: tuple[tuple[int, ...], ...] = ()
    """The columns of each other vector that has one spread."""


class DateUnits(Schema):
    """What a model sees of a date. All figures are in seconds."""

    earliest: float
    latest: float
    """The range that the training rows cover."""
    periods: tuple[float, ...]
    """The cycles that fit in that range twice."""
    since: str | None
    """The row's first date, if the model also sees the time since that one."""


class Units(Schema):
    """What transforms a row. Each kind of feature fills a part, and `|` joins the parts."""

    numbers: Scaling = Scaling()
    domain: Domain = Domain()
    """Of the same columns as `numbers`."""
    sequence: Scaling = Scaling()
    vector_rule: VectorRule = ""
    vocabularies: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """By tensor: a category's values or a text's words, the commonest first."""
    word_weights: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    """By tensor: each word's inverse document frequency."""
    dates: dict[str, DateUnits] = Field(default_factory=dict)
    """By column. Models before format 3 have none: they see a date's position and every cycle."""
    kinds: dict[str, str] = Field(default_factory=dict)
    """By tensor: the kind that claimed it, where that is not the kind that the readers gave it."""
    parameters: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    """By tensor: whatever a kind with no field of its own has learned."""

    def __or__(self, other: "Units") -> "Units":
        changed = {name: getattr(other, name) for name in other.model_fields_set}
        joined = {n: getattr(self, n) | v for n, v in changed.items() if isinstance(v, dict)}
        return self.model_copy(update=changed | joined)
