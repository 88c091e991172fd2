"""Images: pixels from 0 to 1, decoded and resized if they come as files."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from ...readers.limits import IMAGE_PIXELS
from ...schemas.blocks import Block
from ...schemas.dataset import Feature
from ...schemas.results.units import Units
from .base import FeatureKind, Tensors, requiring
from .display import Drawing, picture

CONTRASTS = np.array([0, 0.25, 0.5, 1, 2, 4, 8, math.inf])
"""Bounds of the bins in which training pictures are counted, in levels of 255."""
STRAY_SHARE = 0.002
"""So few blank pictures among the training ones do not make a blank ordinary."""


class Image(FeatureKind):
    """Pixels are divided by 255. All that is learned is how little contrast makes one blank."""

    @classmethod
    def conform(cls, raw: Tensors, feature: Feature) -> Any:
        """Images from files become float32, so that a missing one can be NaN."""
        images = tf.convert_to_tensor(raw[feature.tensor])
        if images.dtype != tf.string and not feature.from_files:
            return images
        pixels = resized(images, feature, feature.picture_shape, missing=math.nan)
        pixels = tf.reshape(pixels, (-1, *feature.shape))
        return pixels if feature.from_files else as_bytes(pixels)

    @staticmethod
    def flat(raw: Tensors, feature: Feature) -> Any:
        """The conformed pixels as float32 [n, values], from 0 to 255."""
        return tf.reshape(tf.cast(raw[feature.tensor], tf.float32), (-1, math.prod(feature.shape)))

    @property
    def blocks(self) -> list[Block]:
        return [Block(name=self.feature.tensor, kind="image", shape=self.feature.picture_shape)]

    def analyze(self, raw: Tensors) -> list[Any]:
        contrasts = self._contrasts(raw).numpy()
        return [np.histogram(contrasts[~np.isnan(contrasts)], CONTRASTS)[0]]

    def fit(self, statistics: list[Any]) -> Units:
        [counts] = statistics
        faintest = CONTRASTS[np.argmax(counts.cumsum() > STRAY_SHARE * counts.sum())]
        return Units(parameters={self.feature.tensor: (faintest / 2,)})

    def is_blank(self, raw: Tensors) -> Any:
        """bool [n]: nearly one colour all over, as the training pictures were not."""
        return self._contrasts(raw) < self.units.parameters.get(self.feature.tensor, [0])[0]

    def transform(self, raw: Tensors) -> Any:
        return self.flat(raw, self.feature) / 255

    def inverse_transform(self, x: Any, given: Tensors) -> dict[str, Any]:
        return {self.feature.tensor: as_bytes(tf.reshape(x, (-1, *self.feature.shape)) * 255)}

    def draw(self, x: np.ndarray, raw: Tensors) -> list[Drawing]:
        images = x.reshape(-1, *self.feature.picture_shape)
        return [Drawing(self.feature.name, "picture", list(map(picture, images)))]

    def _contrasts(self, raw: Tensors) -> Any:
        """Each picture's standard deviation, in the channel in which that is greatest."""
        height, width, channels = self.feature.picture_shape
        pixels = tf.reshape(self.flat(raw, self.feature), (-1, height * width, channels))
        deviations = tf.math.reduce_std(pixels, 1)
        return tf.where(tf.math.is_nan(deviations[:, 0]), math.nan, tf.reduce_max(deviations, 1))


def as_bytes(pixels: Any) -> Any:
    """Rounds levels from 0 to 255 to uint8."""
    return tf.saturate_cast(tf.round(pixels), tf.uint8)


def resized(images: Any, feature: Feature, shape: tuple[int, ...], missing: float) -> Any:
    """Gives float32 [n, *shape] for a tensor of files or of pixels."""
    resize = partial(tf.image.resize, size=shape[:2], antialias=True)
    return each_picture(images, feature, resize, shape, missing)


def each_picture(
    images: Any,
    feature: Feature,
    function: Callable[[Any], Any],
    shape: tuple[int, ...],
    missing: float,
) -> Any:
    """Gives float32 [n, *shape] for a tensor of files or of pixels.

    `function` takes pixels of any size, [..., height, width, channels]. A file that is empty gives
    `missing` throughout.
    """
    if images.dtype != tf.string:
        return function(images if len(feature.shape) == 3 else tf.expand_dims(images, -1))

    def load(file: Any) -> Any:
        return tf.cond(
            tf.equal(file, ""),
            lambda: tf.fill(shape, float(missing)),
            lambda: function(_decode(file, channels=feature.picture_shape[2])),
        )

    return tf.map_fn(load, images, fn_output_signature=tf.TensorSpec(shape, tf.float32))


def _decode(file: Any, channels: int) -> Any:
    def jpeg() -> Any:
        # The accurate transform is Pillow's, so that a client's array and its file agree.
        checked = _check_size(file, tf.io.extract_jpeg_shape(file)[:2])
        return tf.io.decode_jpeg(checked, channels, dct_method="INTEGER_ACCURATE")

    def png() -> Any:
        # `decode_png` would take a GIF or a BMP too, whose headers give their size elsewhere.
        is_png = tf.equal(tf.strings.substr(file, 0, 4), b"\x89PNG")
        with requiring(is_png, "An image must be a PNG or a JPEG."):
            header = tf.strings.substr(file, 16, 8)
        sides = tf.io.decode_raw(header, tf.int32, little_endian=False, fixed_length=8)
        return tf.io.decode_png(_check_size(file, sides), channels)

    return tf.cond(tf.io.is_jpeg(file), jpeg, png)


def _check_size(file: Any, sides: Any) -> Any:
    """A small file can unpack to gigabytes, so its header is checked first."""
    fits = tf.reduce_prod(tf.cast(sides, tf.float64)) <= IMAGE_PIXELS
    with requiring(fits, f"An image has over {IMAGE_PIXELS:,} pixels. Scale it down."):
        return tf.identity(file)
