"""How the training rows were distributed, so that new rows can be told to have moved."""

import zlib

from ..base import Schema


def digest_of(folded_value: str) -> int:
    """Sixteen bits: enough to tell a category's few values apart, and too few to give one back."""
    return zlib.crc32(folded_value.encode(errors="replace")) & 0xFFFF


class UsualColumn(Schema):
    name: str
    shares: tuple[float, ...]
    """Of the cells in each bin. The last bin holds the missing ones."""
    edges: tuple[float, ...] = ()
    """Between the bins of a column of numbers."""
    slack: float = 0
    """A cell this near to an edge counts as equal to it."""
    values: tuple[str, ...] = ()
    """The values that the model knows of a category, the commonest first."""
    digests: tuple[int, ...] = ()
    """Stand for those values in what a server hands out."""
    watched: bool = True
    """False for a date or an ignored input, which may move without harm."""


class Usual(Schema):
    rows: int
    """How many rows the shares were counted on."""
    columns: tuple[UsualColumn, ...]
