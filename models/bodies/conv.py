"""Convolutions for images of any size, and for sequences."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from keras import ops

from ...schemas.blocks import Block
from ...schemas.slots.settings import BodySettings
from ..backends import Tensor
from ..core.tensors import BuiltLayer, get_activation
from .base import Branch
from .dense import Dense
from .spectral import convolve, is_small

MAX_GRID = 8 * 8
"""Levels are added until the image has no more positions than this."""


class Convolution(BuiltLayer):
    """A 3 x 3 convolution and its mirror image. Tied, that has the flipped kernel."""

    def __init__(self, filters: int, tied: bool) -> None:
        super().__init__()
        kernel = partial(self.add_weight, (3, 3, filters, filters), "lecun_uniform")
        self.encoder_kernel = kernel(name="encoder_kernel")
        self.encoder_bias = self.add_weight((filters,), "zeros", name="encoder_bias")
        self.decoder_kernel = None if tied else kernel(name="decoder_kernel")
        self.decoder_bias = self.add_weight((filters,), "zeros", name="decoder_bias")

    def encode(self, x: Tensor) -> Tensor:
        return convolve(x, self.encoder_kernel.value) + self.encoder_bias

    def decode(self, x: Tensor) -> Tensor:
        if self.decoder_kernel is None:
            kernel = ops.swapaxes(self.encoder_kernel.value[::-1, ::-1], 2, 3)
        else:
            kernel = self.decoder_kernel.value
        return convolve(x, kernel) + self.decoder_bias


class Level(BuiltLayer):
    """A convolution over patches that do not overlap, then residual blocks on the coarser grid.

    Nearly all the arithmetic is in the blocks, where the grid is small and the channels are many.
    That is the shape of work that a CPU does fastest. A `neck` then narrows each position to that
    many channels, which spares the dense layers most of their weights.
    """

    def __init__(
        self,
        shape: Sequence[int],
        stride: int,
        filters: int,
        settings: BodySettings,
        neck: int | None = None,
    ) -> None:
        super().__init__()
        self.height, self.width, self.channels = shape
        self.stride, self.filters = stride, filters
        self.grid = (math.ceil(self.height / stride), math.ceil(self.width / stride))
        self.patch_cells = stride**2 * self.channels
        self.patches = Dense(self.patch_cells, filters, tied=settings.tied)
        self.block = [Convolution(filters, settings.tied) for _ in range(2 * settings.blocks)]
        self.neck = Dense(filters, neck, tied=settings.tied) if neck else None
        self.output_size = (*self.grid, neck or filters)
        self.activation = get_activation(settings.activation[0])

    def encode(self, x: Tensor) -> Tensor:
        (rows, columns), stride = self.grid, self.stride
        margins = [(0, 0), (0, -self.height % stride), (0, -self.width % stride), (0, 0)]
        strips = ops.reshape(ops.pad(x, margins), (-1, stride, columns, stride * self.channels))
        patches = ops.reshape(ops.swapaxes(strips, 1, 2), (-1, self.patch_cells))
        x = ops.reshape(self.patches.encode(patches), (-1, rows, columns, self.filters))
        x = self._residual([convolution.encode for convolution in self.block], x)
        return x if self.neck is None else _pointwise(self.neck.encode, x)

    def decode(self, x: Tensor) -> Tensor:
        (rows, columns), stride = self.grid, self.stride
        x = x if self.neck is None else _pointwise(self.neck.decode, x)
        x = self._residual([convolution.decode for convolution in reversed(self.block)], x)
        patches = self.patches.decode(ops.reshape(x, (-1, self.filters)))
        strips = ops.swapaxes(
            ops.reshape(patches, (-1, columns, stride, stride * self.channels)), 1, 2
        )
        image = ops.reshape(strips, (-1, rows * stride, columns * stride, self.channels))
        return image[:, : self.height, : self.width]

    def _residual(self, convolutions: Sequence[Callable[[Tensor], Tensor]], x: Tensor) -> Tensor:
        for first, second in zip(convolutions[::2], convolutions[1::2], strict=True):
            x = x + second(self.activation(first(self.activation(x))))
        return self.activation(x)

    def multiplications(self) -> int:
        neck = 0 if self.neck is None else self.neck.units
        per_filter = self.patch_cells + 9 * self.filters * len(self.block) + neck
        return 2 * math.prod(self.grid) * self.filters * per_filter


def _pointwise(layer: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    places = layer(ops.reshape(x, (-1, x.shape[-1])))
    return ops.reshape(places, (-1, *x.shape[1:3], places.shape[-1]))


class Conv(Branch):
    """The first level shrinks each side four times, or twice for a small image. The rest halve."""

    kind = "conv"

    def setup(self) -> None:
        shape, settings = self.image_shape, self.settings
        stride = _first_stride(shape)
        self.levels: list[Level] = []
        widths = settings.filters or default_filters(shape)
        for number, filters in enumerate(widths, 1):
            neck = settings.neck if number == len(widths) else None
            self.levels.append(Level(shape, stride, filters, settings, neck))
            shape, stride = self.levels[-1].output_size, 2
        self.top_shape = shape
        self.features = math.prod(shape)
        self.suits_xla = all(is_small(level.grid) for level in self.levels)

    @property
    def image_shape(self) -> Sequence[int]:
        """The height, width and channels that the convolutions see."""
        return self.block.shape

    @classmethod
    def suits(cls, block: Block) -> bool:
        return block.shape[0] * block.shape[1] > 12 * 12

    def stem(self, x: Tensor, length: Tensor | None) -> Tensor:
        for level in self.levels:
            x = level.encode(x)
        return ops.reshape(x, (-1, self.features))

    def head(self, features: Tensor, length: Tensor | None) -> Tensor:
        x = ops.reshape(features, (-1, *self.top_shape))
        for level in reversed(self.levels):
            x = level.decode(x)
        return x

    def layers_to_pretrain(self) -> Sequence[Level]:
        return self.levels

    def zero_init(self) -> None:
        if (kernel := self.levels[0].patches.decoder_kernel) is not None:
            kernel.assign(ops.zeros(kernel.shape))

    def multiplications(self) -> int:
        return sum(level.multiplications() for level in self.levels)


class SequenceConv(Conv):
    """Convolutions along time: a sequence is an image that is one pixel wide."""

    @property
    def image_shape(self) -> Sequence[int]:
        return self.block.shape[0], 1, self.block.shape[1]

    def stem(self, x: Tensor, length: Tensor | None) -> Tensor:
        return super().stem(ops.expand_dims(x, 2), length)

    def layers_to_pretrain(self) -> Sequence[Level]:
        return []


def _first_stride(shape: Sequence[int]) -> int:
    return 4 if max(shape[:2]) > 16 else 2


def default_filters(shape: Sequence[int]) -> list[int]:
    """The channels of each level, for an image of this shape."""
    filters, stride = [48], _first_stride(shape)
    while math.ceil(shape[0] / stride) * math.ceil(shape[1] / stride) > MAX_GRID:
        filters, stride = [32, *filters], 2 * stride
    return filters
