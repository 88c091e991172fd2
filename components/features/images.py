"""Images: pixels from 0 to 1, decoded and resized if they come as files."""

import math
from typing import Any

import numpy as np
import tensorflow as tf

from ...readers.limits import IMAGE_PIXELS
from ...schemas.blocks import Block
from ...schemas.dataset import Feature
from .base import FeatureKind, Tensors, requiring
from .display import Drawing, picture


class Image(FeatureKind):
    """Nothing is learned: pixels are divided by 255."""

    @classmethod
    def conform(cls, raw: Tensors, feature: Feature) -> Any:
        """Images from files become float32, so that a missing one can be NaN."""
        images, shape = tf.convert_to_tensor(raw[feature.tensor]), _with_channels(feature)
        if images.dtype == tf.string:
            spec = tf.TensorSpec(shape, tf.float32)
            pixels = tf.map_fn(lambda file: _load(file, shape), images, fn_output_signature=spec)
        elif feature.from_files:
            pixels = _resize(
                images if len(feature.shape) == 3 else tf.expand_dims(images, -1), shape
            )
        else:
            return images
        pixels = tf.reshape(pixels, (-1, *feature.shape))
        return pixels if feature.from_files else tf.saturate_cast(tf.round(pixels), tf.uint8)

    @property
    def blocks(self) -> list[Block]:
        return [Block(name=self.feature.tensor, kind="image", shape=_with_channels(self.feature))]

    def transform(self, raw: Tensors) -> Any:
        return tf.reshape(tf.cast(raw[self.feature.tensor], tf.float32), (-1, self.width)) / 255

    def inverse_transform(self, x: Any, given: Tensors) -> dict[str, Any]:
        pixels = tf.round(tf.reshape(x, (-1, *self.feature.shape)) * 255)
        return {self.feature.tensor: tf.saturate_cast(pixels, tf.uint8)}

    def draw(self, x: np.ndarray, raw: Tensors) -> list[Drawing]:
        images = x.reshape(-1, *_with_channels(self.feature))
        return [Drawing(self.feature.name, "picture", list(map(picture, images)))]


def _with_channels(feature: Feature) -> tuple[int, ...]:
    return (*feature.shape, 1)[:3]


def _load(file: Any, shape: tuple[int, ...]) -> Any:
    return tf.cond(
        tf.equal(file, ""),
        lambda: tf.fill(shape, math.nan),
        lambda: _resize(_decode(file, channels=shape[2]), shape),
    )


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


def _resize(pixels: Any, shape: tuple[int, ...]) -> Any:
    return tf.image.resize(pixels, shape[:2], antialias=True)
