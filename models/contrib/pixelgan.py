"""Draws each pixel from the code and the pixels before it (Makhzani and Frey 2017)."""

import math
from collections.abc import Sequence
from typing import Any

from keras import ops

from .. import api
from ..api import Penalty, Recipe, Tensor

LEVELS = 16
RADIUS = 3
"""How far up, left and right a pixel looks."""
FEATURES = 32
SUBSAMPLING = 8
"""One in this many rows of a batch trains the PixelCNN, for which each pixel is an example."""


class PixelCnn(api.BuiltLayer):
    """A masked convolution of the image, a free one of the `guide`, and two layers for each pixel.

    With just one layer that looks around, drawing an image costs no more than scoring it.
    Images are [rows, height, width, channels], from 0 to 1.
    """

    def __init__(self, shape: Sequence[int]) -> None:
        super().__init__()
        self.height, self.width, self.channels = shape
        self.above_kernel = self._kernel("above", RADIUS, 2 * RADIUS + 1, self.channels, FEATURES)
        self.left_kernel = self._kernel("left", 1, RADIUS, self.channels, FEATURES)
        self.guide_kernel = self._kernel("guide", 3, 3, self.channels, FEATURES)
        self.hidden_kernel = self._kernel("hidden", FEATURES, FEATURES)
        self.level_kernel = self._kernel("level", FEATURES, self.channels * LEVELS)
        self.biases = [
            self.add_weight((size,), "zeros", name=f"bias_{layer}")
            for layer, size in enumerate([FEATURES, FEATURES, self.channels * LEVELS])
        ]

    def logits(self, image: Tensor, guide: Tensor) -> Tensor:
        """[rows, height, width, channels, LEVELS], each from the pixels before its own."""
        above = ops.pad(image, [(0, 0), (RADIUS, 0), (0, 0), (0, 0)])[:, :-1]
        left = ops.pad(image, [(0, 0), (0, 0), (RADIUS, 0), (0, 0)])[:, :, :-1]
        around = self._from_above(above) + api.in_precision(ops.conv, left, self.left_kernel.value)
        logits = self._logits(ops.reshape(around + self._from_guide(guide), (-1, FEATURES)))
        return ops.reshape(logits, (-1, self.height, self.width, self.channels, LEVELS))

    def sample(self, guide: Tensor, uniforms: Tensor) -> Tensor:
        """Draws pixel by pixel, by inverting each one's cumulative distribution at `uniforms`."""
        guided = self._from_guide(guide)
        left_matrix = ops.reshape(self.left_kernel.value, (-1, FEATURES))

        # Lines and pixels are pushed in at the end, so the last ones drawn are always in one place.
        def add_line(y: Tensor, image: Tensor) -> Tensor:
            around = self._from_above(image[:, -RADIUS:])[:, 0] + ops.take(guided, y, axis=1)
            line_uniforms = ops.take(uniforms, y, axis=1)

            def add_pixel(x: Tensor, line: Tensor) -> Tensor:
                left = ops.reshape(line[:, -RADIUS:], (-1, RADIUS * self.channels))
                logits = self._logits(ops.take(around, x, axis=1) + ops.matmul(left, left_matrix))
                below = ops.cumsum(ops.softmax(logits), axis=-1)[..., :-1]
                passed = below < ops.take(line_uniforms, x, axis=1)[..., None]
                pixel = ops.mean(ops.cast(passed, "float32"), axis=-1)
                return ops.concatenate([line[:, 1:], pixel[:, None]], axis=1)

            blank = ops.pad(ops.zeros_like(line_uniforms), [(0, 0), (RADIUS, 0), (0, 0)])
            line = ops.fori_loop(0, self.width, add_pixel, blank)
            return ops.concatenate([image[:, 1:], line[:, None, RADIUS:]], axis=1)

        blank = ops.pad(ops.zeros_like(guide), [(0, 0), (RADIUS, 0), (0, 0), (0, 0)])
        return ops.fori_loop(0, self.height, add_line, blank)[:, RADIUS:]

    def multiplications(self) -> int:
        return self.height * self.width * self.count_params()

    def _from_above(self, lines: Tensor) -> Tensor:
        padded = ops.pad(lines, [(0, 0), (0, 0), (RADIUS, RADIUS), (0, 0)])
        return api.in_precision(ops.conv, padded, self.above_kernel.value)

    def _from_guide(self, guide: Tensor) -> Tensor:
        return api.in_precision(ops.conv, guide, self.guide_kernel.value, padding="same")

    def _logits(self, x: Tensor) -> Tensor:
        """[pixels, FEATURES] to [pixels, channels, LEVELS]."""
        x = ops.relu(x + self.biases[0])
        x = ops.relu(api.in_precision(ops.matmul, x, self.hidden_kernel.value) + self.biases[1])
        x = api.in_precision(ops.matmul, x, self.level_kernel.value) + self.biases[2]
        return ops.reshape(x, (-1, self.channels, LEVELS))

    def _kernel(self, name: str, *shape: int) -> Any:
        return self.add_weight(shape, "he_uniform", name=f"{name}_kernel")


class Pixel(api.Stack):
    """The default body decodes the row from the code alone, and that guides each image's pixels."""

    default_code_size = 8

    def setup(self) -> None:
        super().setup()
        images = [block for block in self.blocks if block.is_image]
        if not images:
            raise api.InputError(
                "pixelgan is for images, and this data has none. Use adversarial in its place, or "
                "say how to read the data as images with --kind."
            )
        self.suits_xla = False
        self.painters = [PixelCnn(image.shape) for image in images]
        located = zip(self.blocks, api.spans(self.blocks), strict=True)
        self.image_spans = [span for block, span in located if block.is_image]

    def penalties(self, recipe: Recipe) -> dict[str, Penalty]:
        return {"pixels": Pixels(self, recipe)}

    def negative_log_likelihood(self, x: Tensor, observed: Tensor, guide: Tensor) -> Tensor:
        """[rows]: `-log p` of the images' pixels, rounded to their levels."""
        total = 0
        for cnn, span in zip(self.painters, self.image_spans, strict=True):
            levels = ops.round(ops.clip(x[:, span], 0, 1) * (LEVELS - 1))
            image = _image(levels / (LEVELS - 1), cnn)
            logits = cnn.logits(image, _image(guide[:, span], cnn))
            logits = ops.reshape(logits, (-1, span.stop - span.start, LEVELS))
            nats = ops.sparse_categorical_crossentropy(levels, logits, from_logits=True)
            total += ops.sum(nats * observed[:, span], axis=1)
        return total

    def sample(self, expected: Tensor, noise: api.Noise) -> Tensor:
        for cnn, span in zip(self.painters, self.image_spans, strict=True):
            cells = span.stop - span.start
            guide, uniforms = (_image(x, cnn) for x in (expected[:, span], noise.uniform(cells)))
            drawn = ops.reshape(cnn.sample(guide, uniforms), (-1, cells))
            parts = [expected[:, : span.start], drawn, expected[:, span.stop :]]
            expected = ops.concatenate(parts, axis=1)
        return expected

    def multiplications(self) -> int:
        return (
            super().multiplications()
            + sum(cnn.multiplications() for cnn in self.painters) // SUBSAMPLING
        )


class Pixels(Penalty):
    """The images' negative log-likelihood under the autoregressive decoder."""

    share = 1

    def __init__(self, body: Pixel, recipe: Recipe) -> None:
        super().__init__(api.PenaltySettings(), recipe)
        self.negative_log_likelihood = body.negative_log_likelihood
        self.typical = math.log(LEVELS) * sum(s.stop - s.start for s in body.image_spans)

    def value(self, step: api.Step) -> Tensor:
        some = (x[::SUBSAMPLING] for x in (step.target, step.observed, step.reconstruction))
        return ops.mean(self.negative_log_likelihood(*some))


def _image(cells: Tensor, cnn: PixelCnn) -> Tensor:
    return ops.reshape(cells, (-1, cnn.height, cnn.width, cnn.channels))
