"""What a body is, and the parts that the stock one is made of.

All of them make their variables when constructed, and name their weight matrices `...kernel`.
They see centred values, with zero in each missing cell, and give values in the same units.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...schemas.blocks import Block
from ...schemas.slots.recipe import Recipe
from ...schemas.slots.settings import BodySettings
from ..backends import Tensor
from ..core.noise import Noise
from ..core.start import Start
from ..core.tensors import Part
from ..penalties import Penalty


class Stage(Part):
    """An encoder layer and the decoder layer that undoes it: one shallow autoencoder."""

    def up(self, below: Tensor) -> Tensor:
        raise NotImplementedError

    def down(self, above: Tensor) -> Tensor:
        raise NotImplementedError


class Branch(Part):
    """The stem that reads one block of a row, and the head that writes it."""

    kind: str
    """Its name in the settings."""
    features: int
    """How many numbers the stem gives, and the head takes."""
    suits_xla = False

    def __init__(self, block: Block, settings: BodySettings) -> None:
        super().__init__()

    @classmethod
    def suits(cls, block: Block, rows: int) -> bool:
        """Whether it is the default for this block, in place of dense layers."""
        return True

    def stem(self, x: Tensor, length: Tensor | None) -> Tensor:
        """[rows, *block.shape] to [rows, features]. `length` counts each sequence's steps."""
        raise NotImplementedError

    def head(self, features: Tensor, length: Tensor | None) -> Tensor:
        """[rows, features], before any activation, to [rows, *block.shape]."""
        raise NotImplementedError

    def future(self, features: Tensor) -> Tensor:
        """[rows, settings.future, channels]: the steps that follow a sequence."""
        raise NotImplementedError

    def stages(self) -> Sequence[Stage]:
        """The layers to pretrain one by one, the first of which takes [rows, *block.shape]."""
        return []

    def silence(self) -> None:
        """Zeroes the head's last layer, unless it is tied."""

    def work(self) -> int:
        """Multiplications for one row, there and back."""
        return self.count_params()


class Pace(NamedTuple):
    """How a body wants to be trained, where the usual plan does not suit it."""

    batch_size: int | None = None
    steps: int | None = None
    learning_rate: float | None = None


class Body(Part):
    members = 1
    """An ensemble is given the batch this many times over, one copy for each member in turn."""
    suits_xla = True
    """False where TensorFlow's own CPU kernels are the faster."""
    usual_code_size: int | None = None
    """The default, where PCA says nothing of how many numbers it needs."""
    can_copy = True
    """Given a wide enough code, it could hand a row through unchanged."""
    takes_any_length = False
    """It can fold sequences that are longer than a row."""
    starts_fitted = False
    """`start` makes it equal to the gate's rival, with no help from PCA's path."""
    components: int | None = None
    """The size of the gate's rival, where that is not the code's."""

    def __init__(
        self, blocks: Sequence[Block], settings: BodySettings, code_size: int, outputs: int
    ) -> None:
        """`outputs` is the code's size, or more for a code with a spread as well as a mean."""
        super().__init__()

    def encode(self, x: Tensor, length: Tensor | None) -> Tensor:
        """[rows, width] to [rows, outputs]. `length` is None unless a block is a sequence."""
        raise NotImplementedError

    def decode(self, code: Tensor, length: Tensor | None) -> Tensor:
        """[rows, code_size] to [rows, width]."""
        raise NotImplementedError

    def rebuild(self, code: Tensor, x: Tensor, length: Tensor | None) -> Tensor:
        """`decode`, for a decoder that also looks at a part of the rows `x`."""
        return self.decode(code, length)

    def encode_in_training(self, x: Tensor, length: Tensor | None) -> Tensor:
        return self.encode(x, length)

    def rebuild_in_training(self, code: Tensor, x: Tensor, length: Tensor | None) -> Tensor:
        return self.rebuild(code, x, length)

    def draw(self, expected: Tensor, noise: Noise) -> Tensor:
        """Samples, from the rows that their codes decode to."""
        return expected

    def future(self, code: Tensor) -> Tensor:
        raise NotImplementedError

    def penalties(self, recipe: Recipe) -> dict[str, Penalty]:
        """Makes the terms that belong to it."""
        return {}

    def start(self, start: Start) -> None:
        """Sets whatever depends on the data."""

    def pace(self, rows: int) -> Pace:
        return Pace()

    def silence(self) -> None:
        """Zeroes the last layer each way where it can, for a smoother start from PCA."""

    def work(self) -> int:
        """Multiplications for one row, there and back."""
        return sum(math.prod(variable.shape) for variable in self.trainable_variables)
