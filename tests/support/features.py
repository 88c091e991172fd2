"""Layouts that are fitted to a few arrays, with no component."""

import tensorflow as tf

from diabolo.components.features.layout import Layout
from diabolo.schemas.dataset import Dataset


def fit_layout(features, raw):
    unfitted = Layout.unfitted(Dataset(features=features))
    return unfitted.fit(unfitted.analyze(raw))


def transform(layout, **raw):
    return layout.transform({name: tf.constant(cells) for name, cells in raw.items()}).numpy()
