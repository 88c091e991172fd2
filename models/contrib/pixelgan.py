"""Draws each pixel from the code and the pixels before it (Makhzani and Frey 2017)."""

import math
from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from ...schemas.blocks import Block, spans
from ...schemas.errors import InputError
from ...schemas.slots.recipe import Recipe
from ...schemas.slots.settings import BodySettings, PenaltySettings
from ..backends import Tensor
from ..bodies.stack import Stack
from ..core.noise import Noise
from ..core.replica import product
from ..core.step import Step
from ..core.tensors import Part
from ..penalties import Penalty

LEVELS = 16
REACH = 3
"""How far up, left and right a pixel looks."""
FEATURES = 32
ONE_IN = 8
"""The rows of a batch that train the pixels' networks, for which each pixel is an example."""


class PixelCnn(Part):
    """A masked convolution of the image, a free one of the `guide`, and two layers for each pixel.

    With just one layer that looks around, drawing an image costs no more than scoring it.
    Images are [rows, height, width, channels], from 0 to 1.
    """

    def __init__(self, shape: Sequence[int]) -> None:
        super().__init__()
        self.height, self.width, self.channels = shape
        self.above_kernel = self._kernel("above", REACH, 2 * REACH + 1, self.channels, FEATURES)
        self.left_kernel = self._kernel("left", 1, REACH, self.channels, FEATURES)
        self.guide_kernel = self._kernel("guide", 3, 3, self.channels, FEATURES)
        self.hidden_kernel = self._kernel("hidden", FEATURES, FEATURES)
        self.level_kernel = self._kernel("level", FEATURES, self.channels * LEVELS)
        self.biases = [
            self.add_weight((size,), "zeros", name=f"bias_{layer}")
            for layer, size in enumerate([FEATURES, FEATURES, self.channels * LEVELS])
        ]

    def logits(self, image: Tensor, guide: Tensor) -> Tensor:
        """[rows, height, width, channels, LEVELS], each from the pixels before its own."""
        above = ops.pad(image, [(0, 0), (REACH, 0), (0, 0), (0, 0)])[:, :-1]
        left = ops.pad(image, [(0, 0), (0, 0), (REACH, 0), (0, 0)])[:, :, :-1]
        around = self._from_above(above) + product(ops.conv, left, self.left_kernel.value)
        logits = self._logits(ops.reshape(around + self._from_guide(guide), (-1, FEATURES)))
        return ops.reshape(logits, (-1, self.height, self.width, self.channels, LEVELS))

    def draw(self, guide: Tensor, chances: Tensor) -> Tensor:
        """Pixel by pixel. Each takes the level at which its cumulative chance passes `chances`."""
        guided = self._from_guide(guide)
        left_matrix = ops.reshape(self.left_kernel.value, (-1, FEATURES))

        # Lines and pixels are pushed in at the end, so the last ones drawn are always in one place.
        def add_line(y: Tensor, image: Tensor) -> Tensor:
            around = self._from_above(image[:, -REACH:])[:, 0] + ops.take(guided, y, axis=1)
            line_chances = ops.take(chances, y, axis=1)

            def add_pixel(x: Tensor, line: Tensor) -> Tensor:
                left = ops.reshape(line[:, -REACH:], (-1, REACH * self.channels))
                logits = self._logits(ops.take(around, x, axis=1) + ops.matmul(left, left_matrix))
                below = ops.cumsum(ops.softmax(logits), axis=-1)[..., :-1]
                passed = below < ops.take(line_chances, x, axis=1)[..., None]
                pixel = ops.mean(ops.cast(passed, "float32"), axis=-1)
                return ops.concatenate([line[:, 1:], pixel[:, None]], axis=1)

            blank = ops.pad(ops.zeros_like(line_chances), [(0, 0), (REACH, 0), (0, 0)])
            line = ops.fori_loop(0, self.width, add_pixel, blank)
            return ops.concatenate([image[:, 1:], line[:, None, REACH:]], axis=1)

        blank = ops.pad(ops.zeros_like(guide), [(0, 0), (REACH, 0), (0, 0), (0, 0)])
        return ops.fori_loop(0, self.height, add_line, blank)[:, REACH:]

    def work(self) -> int:
        return self.height * self.width * self.count_params()

    def _from_above(self, lines: Tensor) -> Tensor:
        padded = ops.pad(lines, [(0, 0), (0, 0), (REACH, REACH), (0, 0)])
        return product(ops.conv, padded, self.above_kernel.value)

    def _from_guide(self, guide: Tensor) -> Tensor:
        return product(ops.conv, guide, self.guide_kernel.value, padding="same")

    def _logits(self, x: Tensor) -> Tensor:
        """[pixels, FEATURES] to [pixels, channels, LEVELS]."""
        x = ops.relu(x + self.biases[0])
        x = ops.relu(product(ops.matmul, x, self.hidden_kernel.value) + self.biases[1])
        x = product(ops.matmul, x, self.level_kernel.value) + self.biases[2]
        return ops.reshape(x, (-1, self.channels, LEVELS))

    def _kernel(self, name: str, *shape: int) -> Any:
        return self.add_weight(shape, keras.initializers.HeUniform(), name=f"{name}_kernel")


class Pixel(Stack):
    """The stock body rebuilds the row from the code alone, and that guides each image's pixels."""

    usual_code_size = 8

    def __init__(
        self, blocks: Sequence[Block], settings: BodySettings, code_size: int, outputs: int
    ) -> None:
        super().__init__(blocks, settings, code_size, outputs)
        images = [block for block in blocks if block.kind == "image"]
        if not images:
            raise InputError(
                "pixelgan is for images, and this data has none. Use adversarial in its place, or "
                "say how to read the data as images with --kind."
            )
        self.suits_xla = False
        self.painters = [PixelCnn(image.shape) for image in images]
        self.image_spans = [s for b, s in zip(blocks, spans(blocks), strict=True) if b in images]

    def penalties(self, recipe: Recipe) -> dict[str, Penalty]:
        return {"pixels": Pixels(self, recipe)}

    def surprise(self, x: Tensor, observed: Tensor, guide: Tensor) -> Tensor:
        """[rows]: `-log p` of the images' pixels, rounded to their levels."""
        total = 0
        for painter, span in zip(self.painters, self.image_spans, strict=True):
            levels = ops.round(ops.clip(x[:, span], 0, 1) * (LEVELS - 1))
            image = _image(levels / (LEVELS - 1), painter)
            logits = painter.logits(image, _image(guide[:, span], painter))
            logits = ops.reshape(logits, (-1, span.stop - span.start, LEVELS))
            nats = ops.sparse_categorical_crossentropy(levels, logits, from_logits=True)
            total += ops.sum(nats * observed[:, span], axis=1)
        return total

    def draw(self, expected: Tensor, noise: Noise) -> Tensor:
        for painter, span in zip(self.painters, self.image_spans, strict=True):
            cells = span.stop - span.start
            guide, chances = (_image(x, painter) for x in (expected[:, span], noise.uniform(cells)))
            drawn = ops.reshape(painter.draw(guide, chances), (-1, cells))
            parts = [expected[:, : span.start], drawn, expected[:, span.stop :]]
            expected = ops.concatenate(parts, axis=1)
        return expected

    def work(self) -> int:
        return super().work() + sum(painter.work() for painter in self.painters) // ONE_IN


class Pixels(Penalty):
    """The images' negative log-likelihood under the autoregressive decoder."""

    share = 1

    def __init__(self, body: Pixel, recipe: Recipe) -> None:
        super().__init__(PenaltySettings(), recipe)
        self.surprise = body.surprise
        self.typical = math.log(LEVELS) * sum(s.stop - s.start for s in body.image_spans)

    def value(self, step: Step) -> Tensor:
        some = (x[::ONE_IN] for x in (step.target, step.observed, step.reconstruction))
        return ops.mean(self.surprise(*some))


def _image(cells: Tensor, painter: PixelCnn) -> Tensor:
    return ops.reshape(cells, (-1, painter.height, painter.width, painter.channels))
