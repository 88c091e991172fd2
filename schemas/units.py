"""What the Transform step learned from the training rows."""

from .base import Schema

UNITS_FILE = "assets.extra/units.json"


class Scaling(Schema):
    """One entry per column of numbers, or per channel of a sequence."""

    center: tuple[float, ...]
    spread: tuple[float, ...]


class Units(Schema):
    numbers: Scaling
    sequence: Scaling
    vocabularies: dict[str, tuple[str, ...]]
    """By tensor: a category's values or a text's words, the commonest first."""
    word_weights: dict[str, tuple[float, ...]]
    """By tensor: each word's inverse document frequency."""
