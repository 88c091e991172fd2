"""The layout of a transformed row.

Models, PCA and the gate all see a row as one float32 vector: its blocks, flattened and joined.
NaN marks a missing cell, every slot of a missing category, and the padding after a sequence.

| kind     | shape                     | values                                        |
| -------- | ------------------------- | --------------------------------------------- |
| numbers  | (count,)                  | centred, with a spread of about 1             |
| category | (values + 1,)             | one-hot; the last slot is for rare and unseen |
| id       | (1,)                      | its number times `ID_UNIT`; 0 if it has none  |
| image    | (height, width, channels) | 0 to 1                                        |
| sequence | (most steps, channels)    | as numbers, scaled by channel                 |
| text     | (words,)                  | TF-IDF weights of unit length, mostly zeros   |
"""

import math
from collections.abc import Sequence
from itertools import accumulate, takewhile
from typing import Literal, Protocol

from .base import Schema

ID_UNIT = 2.0**-40
"""An id's number is exact in these units, and too small to count in any error or distance."""


BlockKind = Literal["numbers", "category", "id", "image", "sequence", "text"]
Distribution = Literal["gaussian", "categorical", "bernoulli", "multinomial"]

DISTRIBUTIONS: dict[BlockKind, Distribution] = {
    "category": "categorical",
    "image": "bernoulli",
    "text": "multinomial",
}


def kind_in(*kinds: str) -> property:
    """A property that says whether the object's `kind` is one of `kinds`."""
    return property(lambda self: self.kind in kinds)


class Block(Schema):
    """Adjacent columns of a transformed row that a model treats as one thing."""

    name: str
    kind: BlockKind
    shape: tuple[int, ...]
    ids: int = 0
    """How many numbers an id can have, with the 0 that rare, unseen and missing ones share."""

    is_numbers = kind_in("numbers")
    """It holds scaled numbers in no special order."""
    is_category = kind_in("category")
    """It is one-hot, so that its columns sum to 1."""
    is_id = kind_in("id")
    """It holds an index into an embedding."""
    is_image = kind_in("image")
    """Its shape is (height, width, channels)."""
    is_sequence = kind_in("sequence")
    """Its shape is (steps, channels), with NaN after the last step."""
    is_text = kind_in("text")
    """It is a bag of words of unit length."""
    is_bounded = kind_in(*DISTRIBUTIONS)
    """Its values lie from 0 to 1."""
    is_continuous = kind_in("numbers", "image", "sequence")
    """Its values are measurements, which can be shifted by any amount."""

    @property
    def width(self) -> int:
        """The count of its columns."""
        return math.prod(self.shape)

    @property
    def distribution(self) -> Distribution:
        """What a likelihood takes its values to follow. It decides which loss they get."""
        return DISTRIBUTIONS.get(self.kind, "gaussian")


class HasWidth(Protocol):
    """Anything that takes up columns of a row."""

    @property
    def width(self) -> int: ...


def spans(blocks: Sequence[HasWidth]) -> list[slice]:
    """Where each block lies in the row."""
    ends = accumulate(block.width for block in blocks)
    return [slice(end - block.width, end) for block, end in zip(blocks, ends, strict=True)]


def cell_blocks(blocks: Sequence[Block]) -> list[Block]:
    """The block of numbers and the categories, with which a row begins."""
    numbers = [block for block in blocks[:1] if block.is_numbers]
    return [*numbers, *takewhile(lambda block: block.is_category, blocks[len(numbers) :])]


def is_table(blocks: Sequence[Block]) -> bool:
    """Whether a row holds only numbers and categories."""
    return len(cell_blocks(blocks)) == len(blocks)
