"""The kinds of feature, by name. To add one, write its class and list it here."""

import tensorflow as tf

from ...schemas.dataset import Dataset
from .base import FeatureKind, Tensors
from .categories import Categories
from .encoded.embeddings import Embedding, PictureEmbedding, embed
from .encoded.fingerprints import Fingerprint
from .ids import Id
from .images import Image, as_bytes, resized
from .numbers import Numbers
from .sequences import Sequence
from .texts import Text

KINDS: dict[str, type[FeatureKind]] = {
    "number": Numbers,
    "vector": Numbers,
    "category": Categories,
    "id": Id,
    "image": Image,
    "sequence": Sequence,
    "text": Text,
    "embedding": Embedding,
    "picture_embedding": PictureEmbedding,
    "fingerprint": Fingerprint,
}
"""Shared kinds lie in a row in this order, which stored models rely on. Add new ones at the end."""


def claimed_kinds(dataset: Dataset) -> dict[str, str]:
    """By tensor, the name of the kind that takes a feature over. The last to claim it wins."""
    return {
        feature.tensor: name
        for feature in dataset.features
        if feature.position is None and not feature.ignored
        for name, kind in KINDS.items()
        if kind.claims(feature)
    }


def conform(raw: Tensors, dataset: Dataset) -> Tensors:
    """Gives each tensor its fixed shape, and adds those that need a file or a text as it came.

    ExampleGen and the exported model both call this.
    """
    features = [tensor.features[0] for tensor in dataset.tensors.values() if tensor.features]
    stored = {feature.tensor: KINDS[feature.kind].conform(raw, feature) for feature in features}
    stored |= {f.embedding_tensor: embed(raw, f) for f in features if f.encoder.backbone}
    if part := dataset.inspected:
        images = tf.convert_to_tensor(raw[part.tensor])
        stored[part.detail_tensor] = as_bytes(resized(images, part, part.encoder.detail, missing=0))
    return stored
