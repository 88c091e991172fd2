"""What the Transform step learned from the training rows."""

from pydantic import Field

from ..base import Schema

UNITS_FILE = "assets.extra/units.json"


class Scaling(Schema):
    """One entry per column of numbers, or per channel of a sequence."""

    center: tuple[float, ...]
    spread: tuple[float, ...]


class DateUnits(Schema):
    """What a model sees of a date. All figures are in seconds."""

    earliest: float
    latest: float
    """The span that the training rows cover."""
    periods: tuple[float, ...]
    """The cycles that fit in that span twice."""
    since: str | None
    """The row's first date, if the model also sees the time since that one."""


class Units(Schema):
    numbers: Scaling
    sequence: Scaling
    vocabularies: dict[str, tuple[str, ...]]
    """By tensor: a category's values or a text's words, the commonest first."""
    word_weights: dict[str, tuple[float, ...]]
    """By tensor: each word's inverse document frequency."""
    dates: dict[str, DateUnits] = Field(default_factory=dict)
    """By column. Models before format 3 have none: they see a date's position and every cycle."""
