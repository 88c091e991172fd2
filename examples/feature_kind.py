"""A new kind of feature: an angle in degrees, so that 359 and 1 lie close together."""

import math

import tensorflow as tf

from diabolo.components.features.base import FeatureKind
from diabolo.components.features.registry import KINDS
from diabolo.schemas.blocks import Block


class Angle(FeatureKind):
    @classmethod
    def claims(cls, feature):
        return feature.is_number and feature.name.endswith("_degrees")

    @property
    def blocks(self):
        return [Block(name=self.feature.tensor, kind="numbers", shape=(2,))]

    def transform(self, raw):
        radians = tf.cast(raw[self.feature.tensor], tf.float32) * (math.pi / 180)
        return tf.stack([tf.sin(radians), tf.cos(radians)], axis=1)

    def inverse_transform(self, x, given):
        degrees = tf.atan2(x[:, 0], x[:, 1]) * (180 / math.pi) % 360
        return {self.feature.tensor: tf.cast(degrees, self.feature.dtype)}


def register():
    KINDS["angle"] = Angle
