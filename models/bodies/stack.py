"""The stock body: a stem and a head for each image or sequence, around shared dense layers."""

from collections.abc import Sequence
from itertools import accumulate, groupby

import numpy as np
from keras import ops

from ...schemas.blocks import Block
from ...schemas.slots.settings import BodySettings
from ..backends import Tensor
from .base import Body, Branch
from .conv import Conv
from .dense import Dense
from .lstm import Lstm

BRANCHES: dict[str, type[Branch]] = {"image": Conv, "sequence": Lstm}
"""By the kind of block that each one reads."""


class Flat(Branch):
    """Hands cells straight to the dense layers."""

    suits_xla = True

    def __init__(self, block: Block, settings: BodySettings) -> None:
        super().__init__(block, settings)
        self.features = block.width

    def stem(self, x: Tensor, length: Tensor | None) -> Tensor:
        return x

    def head(self, features: Tensor, length: Tensor | None) -> Tensor:
        return features

    def work(self) -> int:
        return 0


class Stack(Body):
    def __init__(
        self, blocks: Sequence[Block], settings: BodySettings, code_size: int, outputs: int
    ) -> None:
        super().__init__(blocks, settings, code_size, outputs)
        self.settings = settings
        pairs = _branches(blocks, settings)
        self.blocks = [block for block, _ in pairs]
        self.branches = [branch(block, settings) for block, branch in pairs]
        self.suits_xla = all(branch.suits_xla for branch in self.branches)

        sizes = [sum(branch.features for branch in self.branches), *(settings.hidden or ())]
        ups, downs = _activations(settings)
        self.trunk = [
            self._layer(below, above, (up, down), extra)
            for below, above, up, down, extra in zip(
                sizes,
                [*sizes[1:], code_size],
                [*ups, "linear"],
                ["linear", *downs],
                [0] * len(ups) + [outputs - code_size],
                strict=True,
            )
        ]

    def _layer(self, below: int, above: int, activations: tuple[str, str], extra: int) -> Dense:
        return Dense(below, above, activations, self.settings.tied, extra)

    def by_branch(self, x: Tensor) -> list[Tensor]:
        """Each branch's part of the rows, in its block's shape."""
        parts = _split(x, [block.width for block in self.blocks])
        return [
            part if len(block.shape) == 1 else ops.reshape(part, (-1, *block.shape))
            for block, part in zip(self.blocks, parts, strict=True)
        ]

    def stems(self, x: Tensor, length: Tensor | None) -> Tensor:
        parts = zip(self.branches, self.by_branch(x), strict=True)
        return ops.concatenate([branch.stem(part, length) for branch, part in parts], axis=-1)

    def encode(self, x: Tensor, length: Tensor | None) -> Tensor:
        x = self.stems(x, length)
        for layer in self.trunk:
            x = layer.up(x)
        return x

    def decode(self, code: Tensor, length: Tensor | None) -> Tensor:
        outputs = []
        for block, branch, features in zip(
            self.blocks, self.branches, self._features(code), strict=True
        ):
            output = branch.head(features, length)
            outputs.append(
                output if len(block.shape) == 1 else ops.reshape(output, (-1, block.width))
            )
        return ops.concatenate(outputs, axis=-1)

    def future(self, code: Tensor) -> Tensor:
        place = [block.kind for block in self.blocks].index("sequence")
        return self.branches[place].future(self._features(code)[place])

    def _features(self, code: Tensor) -> list[Tensor]:
        for layer in reversed(self.trunk):
            code = layer.down(code)
        return _split(code, [branch.features for branch in self.branches])

    def silence(self) -> None:
        top, bottom = self.trunk[-1].up_kernel, self.trunk[0].down_kernel
        for branch in self.branches:
            branch.silence()
        if bottom is not None:
            goes_on = [np.full(b.features, type(b) is not Flat, np.float32) for b in self.branches]
            bottom.assign(bottom * np.concatenate(goes_on))
            top.assign(ops.zeros(top.shape))

    def work(self) -> int:
        dense = sum(2 * int(np.prod(layer.up_kernel.shape)) for layer in self.trunk)
        return dense + sum(branch.work() for branch in self.branches)


def _branches(blocks: Sequence[Block], settings: BodySettings) -> list[tuple[Block, type[Branch]]]:
    """Neighbouring blocks without a branch of their own become one."""
    pairs: list[tuple[Block, type[Branch]]] = []
    for flat, run in groupby(blocks, lambda block: block.kind not in settings.branches):
        if flat:
            width = sum(block.width for block in run)
            pairs.append((Block(name="flat", kind="numbers", shape=(width,)), Flat))
        else:
            pairs.extend((block, BRANCHES[block.kind]) for block in run)
    return pairs


def _activations(settings: BodySettings) -> tuple[Sequence[str], Sequence[str]]:
    """The encoder's and the decoder's, both from the outermost hidden layer inwards."""
    names, layers = settings.activation, len(settings.hidden or ())
    if len(names) == 1:
        names *= layers
    return names[:layers], names[layers:][::-1] or names


def _split(x: Tensor, widths: Sequence[int]) -> list[Tensor]:
    return [x] if len(widths) == 1 else ops.split(x, list(accumulate(widths[:-1])), axis=-1)
