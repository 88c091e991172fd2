"""Convolutions for images of any size."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import keras
from keras import ops

from ...schemas.blocks import Block
from ...schemas.slots.settings import BodySettings
from ..backends import Tensor
from ..core.tensors import activation
from .base import Branch, Stage
from .dense import Dense
from .spectral import convolved, is_small

LARGEST_GRID = 8 * 8
"""Levels are added until the image has no more places than this."""
LINEAR = ("linear", "linear")


class Convolution(Stage):
    """A 3 x 3 convolution and its mirror image. Tied, that has the flipped kernel."""

    def __init__(self, filters: int, tied: bool) -> None:
        super().__init__()
        self.up_kernel = self._kernel("up_kernel", filters)
        self.up_bias = self.add_weight((filters,), "zeros", name="up_bias")
        self.down_kernel = None if tied else self._kernel("down_kernel", filters)
        self.down_bias = self.add_weight((filters,), "zeros", name="down_bias")

    def up(self, below: Tensor) -> Tensor:
        return convolved(below, self.up_kernel.value) + self.up_bias

    def down(self, above: Tensor) -> Tensor:
        if self.down_kernel is None:
            kernel = ops.swapaxes(self.up_kernel.value[::-1, ::-1], 2, 3)
        else:
            kernel = self.down_kernel.value
        return convolved(above, kernel) + self.down_bias

    def _kernel(self, name: str, filters: int) -> Any:
        return self.add_weight(
            (3, 3, filters, filters), keras.initializers.LecunUniform(), name=name
        )


class Level(Stage):
    """A convolution over patches that do not overlap, then residual blocks on the coarser grid.

    Nearly all the arithmetic is in the blocks, where the grid is small and the channels are many.
    That is the shape of work that a CPU does fastest. A `neck` then narrows each place to that many
    channels, which spares the dense layers most of their weights.
    """

    def __init__(
        self,
        below: Sequence[int],
        stride: int,
        filters: int,
        settings: BodySettings,
        neck: int | None = None,
    ) -> None:
        super().__init__()
        self.height, self.width, self.channels = below
        self.stride, self.filters = stride, filters
        self.grid = (math.ceil(self.height / stride), math.ceil(self.width / stride))
        self.patch_cells = stride**2 * self.channels
        self.patches = Dense(self.patch_cells, filters, LINEAR, settings.tied)
        self.block = [Convolution(filters, settings.tied) for _ in range(2 * settings.blocks)]
        self.neck = Dense(filters, neck, LINEAR, settings.tied) if neck else None
        self.above = (*self.grid, neck or filters)
        self.activation = activation(settings.activation[0])

    def up(self, below: Tensor) -> Tensor:
        (rows, columns), stride = self.grid, self.stride
        margins = [(0, 0), (0, -self.height % stride), (0, -self.width % stride), (0, 0)]
        strips = ops.reshape(ops.pad(below, margins), (-1, stride, columns, stride * self.channels))
        patches = ops.reshape(ops.swapaxes(strips, 1, 2), (-1, self.patch_cells))
        x = ops.reshape(self.patches.up(patches), (-1, rows, columns, self.filters))
        x = self._residual([convolution.up for convolution in self.block], x)
        return x if self.neck is None else _at_each_place(self.neck.up, x)

    def down(self, above: Tensor) -> Tensor:
        (rows, columns), stride = self.grid, self.stride
        x = above if self.neck is None else _at_each_place(self.neck.down, above)
        x = self._residual([convolution.down for convolution in reversed(self.block)], x)
        patches = self.patches.down(ops.reshape(x, (-1, self.filters)))
        strips = ops.swapaxes(
            ops.reshape(patches, (-1, columns, stride, stride * self.channels)), 1, 2
        )
        image = ops.reshape(strips, (-1, rows * stride, columns * stride, self.channels))
        return image[:, : self.height, : self.width]

    def _residual(self, convolutions: Sequence[Callable[[Tensor], Tensor]], x: Tensor) -> Tensor:
        for first, second in zip(convolutions[::2], convolutions[1::2], strict=True):
            x = x + second(self.activation(first(self.activation(x))))
        return self.activation(x)

    def work(self) -> int:
        neck = 0 if self.neck is None else self.neck.above
        per_filter = self.patch_cells + 9 * self.filters * len(self.block) + neck
        return 2 * math.prod(self.grid) * self.filters * per_filter


def _at_each_place(layer: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    places = layer(ops.reshape(x, (-1, x.shape[-1])))
    return ops.reshape(places, (-1, *x.shape[1:3], places.shape[-1]))


class Conv(Branch):
    """The first level shrinks each side four times, or twice for a small image. The rest halve."""

    kind = "conv"

    def __init__(self, block: Block, settings: BodySettings) -> None:
        super().__init__(block, settings)
        shape, stride = block.shape, 4 if max(block.shape[:2]) > 16 else 2
        self.levels: list[Level] = []
        widths = settings.filters or _filters(shape, stride)
        for number, filters in enumerate(widths, 1):
            neck = settings.neck if number == len(widths) else None
            self.levels.append(Level(shape, stride, filters, settings, neck))
            shape, stride = self.levels[-1].above, 2
        self.top_shape = shape
        self.features = math.prod(shape)
        self.suits_xla = all(is_small(level.grid) for level in self.levels)

    @classmethod
    def suits(cls, block: Block, rows: int) -> bool:
        return block.shape[0] * block.shape[1] > 12 * 12

    def stem(self, x: Tensor, length: Tensor | None) -> Tensor:
        for level in self.levels:
            x = level.up(x)
        return ops.reshape(x, (-1, self.features))

    def head(self, features: Tensor, length: Tensor | None) -> Tensor:
        x = ops.reshape(features, (-1, *self.top_shape))
        for level in reversed(self.levels):
            x = level.down(x)
        return x

    def stages(self) -> Sequence[Stage]:
        return self.levels

    def silence(self) -> None:
        if (kernel := self.levels[0].patches.down_kernel) is not None:
            kernel.assign(ops.zeros(kernel.shape))

    def work(self) -> int:
        return sum(level.work() for level in self.levels)


def _filters(shape: Sequence[int], stride: int) -> list[int]:
    filters = [48]
    while math.ceil(shape[0] / stride) * math.ceil(shape[1] / stride) > LARGEST_GRID:
        filters, stride = [32, *filters], 2 * stride
    return filters
