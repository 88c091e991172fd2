"""The kinds of feature, by name. To add one, write its class and list it here."""

from ...schemas.dataset import Dataset
from .base import FeatureKind, Tensors
from .categories import Categories
from .ids import Id
from .images import Image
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
    """Gives each tensor its fixed shape. ExampleGen and the exported model both call this."""
    features = (tensor.features[0] for tensor in dataset.tensors.values() if tensor.features)
    return {feature.tensor: KINDS[feature.kind].conform(raw, feature) for feature in features}
