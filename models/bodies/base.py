"""What a body is, and the parts that the stock one is made of.

All of them make their variables when constructed, and name their weight matrices `...kernel`.
They see centred values, with zero in each missing cell, and give values in the same units.
"""

import math
from collections.abc import Sequence

from ...schemas.blocks import Block
from ...schemas.slots import BodySettings
from ..backends import Tensor
from ..tensors import Part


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


class Body(Part):
    members = 1
    """An ensemble is given the batch this many times over, one copy for each member in turn."""
    suits_xla = True
    """False where TensorFlow's own CPU kernels are the faster."""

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

    def future(self, code: Tensor) -> Tensor:
        raise NotImplementedError

    def silence(self) -> None:
        """Zeroes the last layer each way where it can, for a smoother start from PCA."""

    def work(self) -> int:
        """Multiplications for one row, there and back."""
        return sum(math.prod(variable.shape) for variable in self.trainable_variables)
