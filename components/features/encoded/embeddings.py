"""Pictures and texts as a backbone embeds them, at unit length."""

import math
from typing import Any

import tensorflow as tf

from ....schemas.dataset import Dataset, Feature
from ...backbones.loading import in_chunks
from ...backbones.pictures import PICTURES_PER_CALL, picture_encoder
from ...backbones.sentences import sentence_encoder
from ..base import Tensors
from ..images import Image, each_picture
from ..vocabulary import Strings
from .base import Encoded


class Embedding(Encoded):
    """The backbone runs as the rows are read, so that its work is cached with them."""

    @classmethod
    def claims(cls, feature: Feature) -> bool:
        return feature.encoder.backbone is not None

    @property
    def size(self) -> int:
        assert self.feature.encoder.backbone
        return self.feature.encoder.backbone.size

    def transform(self, raw: Tensors) -> Any:
        vectors = self.length * tf.math.l2_normalize(raw[self.feature.embedding_tensor], 1)
        return tf.where(_is_missing(raw, self.feature, self.dataset)[:, None], math.nan, vectors)

    def describe(self, feature: Feature) -> str:
        return f"{self.size:,} numbers from {feature.encoder.backbone}"


class PictureEmbedding(Embedding, Image):
    """It also learns what a blank picture is, as any `Image` does."""

    @classmethod
    def claims(cls, feature: Feature) -> bool:
        return feature.is_image and super().claims(feature)


def embed(raw: Tensors, feature: Feature) -> Any:
    """Gives float32 [n, size] for the feature's raw tensor. A missing cell gets any numbers."""
    backbone: Any = feature.encoder.backbone
    cells = raw[feature.tensor]
    if feature.is_text:
        return sentence_encoder(backbone).embed(tf.convert_to_tensor(cells, tf.string))
    encoder = picture_encoder(backbone)

    def embed_chunk(some: Any) -> Any:
        return encoder.embed(each_picture(some, feature, encoder.framed, encoder.frame, missing=0))

    return in_chunks(embed_chunk, tf.convert_to_tensor(cells), PICTURES_PER_CALL, (backbone.size,))


def _is_missing(raw: Tensors, feature: Feature, dataset: Dataset) -> Any:
    if feature.is_text:
        strings = Strings.of(raw, [feature], dataset)
        return strings.per_cell(tf.equal(strings.values, ""))[:, 0]
    return tf.math.is_nan(Image.flat(raw, feature)[:, 0])
