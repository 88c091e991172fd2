"""The default body: a stem and a head for each image or sequence, around shared dense layers."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, groupby
from typing import Any

import numpy as np
from keras import ops

from ...schemas.blocks import Block
from ...schemas.slots.settings import BodySettings
from ..backends import Tensor
from .base import Body, Branch, Stage, TrainingDefaults
from .conv import Conv, SequenceConv
from .dense import Dense
from .lstm import Lstm

BRANCHES: dict[str, type[Branch]] = {"image": Conv, "sequence": Lstm}
"""The default for each kind of block."""
OTHER_BRANCHES: dict[tuple[str, str], type[Branch]] = {("sequence", Conv.kind): SequenceConv}
MAX_SMALL_IMAGE = 32 * 32 * 3
"""Larger images have more levels, through which a high learning rate overshoots at first."""


class Stack(Body):
    """Dense layers of the sizes in `settings.hidden`, which the decoder mirrors."""

    @classmethod
    def dense(cls, width: int, settings: BodySettings, code_size: int, outputs: int) -> "Stack":
        """Creates just the dense layers, from `width` numbers to the code, for another body."""
        return cls([_numbers(width)], settings, code_size, outputs)

    def setup(self) -> None:
        self.branches: list[Any] = list(_branches(self.blocks, self.settings))
        self.suits_xla = all(branch.suits_xla for branch in self.branches)
        sizes = [sum(branch.features for branch in self.branches), *(self.settings.hidden or ())]
        encoder, decoder = _activations(self.settings)
        activations = zip([*encoder, "linear"], ["linear", *decoder], strict=True)
        extras = [0] * len(encoder) + [self.outputs - self.code_size]
        layers = zip(sizes, [*sizes[1:], self.code_size], activations, extras, strict=True)
        self.trunk = [self.make_layer(*layer) for layer in layers]

    def make_layer(
        self, inputs: int, units: int, activations: tuple[str, str], extra: int
    ) -> Dense:
        """Creates one dense layer with its mirror image. The arguments are those of `Dense`."""
        return Dense(inputs, units, activations, self.settings.tied, extra)

    def encode(self, x: Tensor, length: Tensor | None) -> Tensor:
        x = self._stems(x, length)
        for layer in self.trunk:
            x = layer.encode(x)
        return x

    def decode(self, code: Tensor, length: Tensor | None) -> Tensor:
        outputs = []
        for branch, features in zip(self.branches, self._features(code), strict=True):
            output, block = branch.head(features, length), branch.block
            is_flat = len(block.shape) == 1
            outputs.append(output if is_flat else ops.reshape(output, (-1, block.width)))
        return ops.concatenate(outputs, axis=-1)

    def future(self, code: Tensor) -> Tensor:
        index = [branch.block.is_sequence for branch in self.branches].index(True)
        return self.branches[index].future(self._features(code)[index])

    def stages(self, lengths: Callable[[Tensor], Tensor | None]) -> Iterator[Stage]:
        for index, branch in enumerate(self.branches):
            inputs = partial(lambda index, x: self._by_branch(x)[index], index)
            yield from _chained(branch.layers_to_pretrain(), inputs)
        yield from _chained(self.trunk, lambda x: self._stems(x, lengths(x)))

    def zero_init(self) -> None:
        top, bottom = self.trunk[-1].encoder_kernel, self.trunk[0].decoder_kernel
        for branch in self.branches:
            branch.zero_init()
        if bottom is not None:
            # Where a head follows, its own last layer is zero already.
            has_head = [np.full(b.features, b.kind != "dense", np.float32) for b in self.branches]
            bottom.assign(bottom * np.concatenate(has_head))
            top.assign(ops.zeros(top.shape))

    def training_defaults(self, rows: int) -> TrainingDefaults:
        """Branches keep a CPU busy with small batches, and take XLA longer to compile."""
        defaults = super().training_defaults(rows)
        if self.settings.branches:
            defaults = defaults._replace(
                batch_size=min(defaults.batch_size, 128), xla_break_even=3e11
            )
        if self.settings.image != Conv.kind:
            return defaults
        rate = defaults.learning_rate * (2 if self.width <= MAX_SMALL_IMAGE else 1)
        return defaults._replace(batch_size=64, learning_rate=rate, is_convolutional=True)

    def multiplications(self) -> int:
        dense = sum(2 * math.prod(layer.encoder_kernel.shape) for layer in self.trunk)
        return dense + sum(branch.multiplications() for branch in self.branches)

    def _by_branch(self, x: Tensor) -> list[Tensor]:
        """Each branch's part of the rows, in its block's shape."""
        blocks = [branch.block for branch in self.branches]
        return [
            part if len(block.shape) == 1 else ops.reshape(part, (-1, *block.shape))
            for block, part in zip(blocks, _split(x, [b.width for b in blocks]), strict=True)
        ]

    def _stems(self, x: Tensor, length: Tensor | None) -> Tensor:
        parts = zip(self.branches, self._by_branch(x), strict=True)
        return ops.concatenate([branch.stem(part, length) for branch, part in parts], axis=-1)

    def _features(self, code: Tensor) -> list[Tensor]:
        for layer in reversed(self.trunk):
            code = layer.decode(code)
        return _split(code, [branch.features for branch in self.branches])


def _numbers(width: int) -> Block:
    return Block(name="flat", kind="numbers", shape=(width,))


def _branches(blocks: Sequence[Block], settings: BodySettings) -> Iterator[Branch]:
    """Adjacent blocks without a branch of their own share one."""
    for has_own, run in groupby(blocks, lambda block: block.kind in settings.branches):
        if has_own:
            for block in run:
                named = block.kind, settings.branches[block.kind]
                yield OTHER_BRANCHES.get(named, BRANCHES[block.kind])(block, settings)
        else:
            yield Branch(_numbers(sum(block.width for block in run)), settings)


def _activations(settings: BodySettings) -> tuple[Sequence[str], Sequence[str]]:
    """The encoder's and the decoder's, both from the outermost hidden layer inwards."""
    names, layers = settings.activation, len(settings.hidden or ())
    if len(names) == 1:
        names *= layers
    return names[:layers], names[layers:][::-1] or names


def _chained(layers: Sequence[Any], inputs: Callable[[Tensor], Tensor]) -> Iterator[Stage]:
    """Each layer takes the outputs of the one before it."""
    for layer in layers:
        yield Stage(layer, inputs, is_first=layer is layers[0], is_last=layer is layers[-1])
        inputs = partial(lambda layer, below, x: layer.encode(below(x)), layer, inputs)


def _split(x: Tensor, widths: Sequence[int]) -> list[Tensor]:
    return [x] if len(widths) == 1 else ops.split(x, list(accumulate(widths[:-1])), axis=-1)
