"""Pictures to embeddings, and to the features of their patches."""

import math
from functools import lru_cache
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ...models.inspection import with_neighbours
from ...schemas.results.encoders import Backbone
from . import repository
from .loading import load_network

PICTURES_PER_CALL = 8
SIDE = 224
RESNET_STAGES = ("P3", "P4")
"""Earlier stages see only edges, and the last one sees what ImageNet's classes need."""


class PictureEncoder:
    """A ResNet or a vision transformer, with its publisher's preprocessing.

    `embed` takes what `framed` gives, as [n, side, side, 3], and gives float32 [n, size].
    """

    def __init__(self, backbone: Backbone) -> None:
        folder = repository.folder_of(backbone)
        config = repository.read_settings(folder, repository.CONFIG)
        self.family, self.size = repository.family_of(config), backbone.size
        if self.family == "resnet":
            own = config.get("pretrained_cfg", {})
            mean, deviation = own.get("mean", 0.5), own.get("std", 0.5)
            self.side = own.get("input_size", [SIDE])[-1]
            self.shortest, self.method = int(self.side / own.get("crop_pct", 1)), "bicubic"
            network = load_network(folder)
            middle = [network.pyramid_outputs[stage] for stage in RESNET_STAGES]
        else:
            own = repository.read_settings(folder, repository.PREPROCESSOR)
            mean, deviation = own.get("image_mean", 0.5), own.get("image_std", 0.5)
            self.side = own.get("crop_size", {}).get("height", config.get("image_size", SIDE))
            size = own.get("size")
            self.shortest = size.get("shortest_edge") if isinstance(size, dict) else None
            self.method = "bicubic" if own.get("resample") == 3 else "bilinear"
            network = load_network(folder, image_shape=(self.side, self.side, 3))
            # KerasHub's ViT gives no layer but its last.
            layers = list(getattr(network, "pyramid_outputs", {0: network.outputs[0]}).values())
            middle = layers[len(layers) * 2 // 3]
        self._network, self._stages = (
            keras.Model(network.inputs[0], outputs) for outputs in (network.outputs[0], middle)
        )
        self.mean, self.deviation = (255 * np.array(v, np.float32) for v in (mean, deviation))
        self.frame = self.side, self.side, 3
        spec = tf.TensorSpec((None, *self.frame), tf.float32)
        self.embed = tf.function(self._pooled, [spec], autograph=False)

    def framed(self, pixels: Any) -> Any:
        """Takes [..., height, width, channels] from 0 to 255, and gives what is to be embedded."""
        sides = tf.shape(pixels)[-3:-1]
        wanted = tf.constant([self.side] * 2)
        if self.shortest:
            # The middle is cut out first, so that a long strip is never enlarged whole.
            kept = tf.cast(tf.reduce_min(sides), tf.float32) * (self.side / self.shortest)
            kept = tf.maximum(tf.cast(tf.round(kept), tf.int32), 1)
            top, left = tf.unstack((sides - kept) // 2, 2)
            pixels = pixels[..., top : top + kept, left : left + kept, :]
        resized = tf.image.resize(pixels, wanted, self.method, antialias=True)
        return _in_colour(tf.clip_by_value(resized, 0, 255))

    def patches(self, pictures: Any) -> list[Any]:
        """Takes [n, height, width, channels] from 0 to 255, and gives grids of features."""
        pictures = _in_colour(pictures)
        if self.family == "resnet":
            grids = self._stages(self._normalised(pictures), training=False)
        else:  # A transformer takes only the size that its positions were made for.
            resized = tf.image.resize(pictures, self.frame[:2], self.method, antialias=True)
            tokens = self._stages(self._normalised(resized), training=False)
            side = math.isqrt(tokens.shape[1])
            grids = [tf.reshape(tokens[:, -(side**2) :], (-1, side, side, self.size))]
        return list(map(with_neighbours, grids))

    def _normalised(self, pictures: Any) -> Any:
        return (pictures - self.mean) / self.deviation

    def _pooled(self, pictures: Any) -> Any:
        outputs = self._network(self._normalised(pictures), training=False)
        return tf.reduce_mean(outputs, (1, 2)) if self.family == "resnet" else outputs[:, 0]


def _in_colour(pixels: Any) -> Any:
    return pixels[..., :3] if pixels.shape[-1] >= 3 else tf.repeat(pixels[..., :1], 3, -1)


@lru_cache(maxsize=1)
def picture_encoder(backbone: Backbone) -> PictureEncoder:
    """Loads it once in a process, even if a graph is being traced."""
    with tf.init_scope():
        return PictureEncoder(backbone)
