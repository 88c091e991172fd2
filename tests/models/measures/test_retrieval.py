from types import SimpleNamespace

import numpy as np
from sklearn.datasets import make_blobs

from diabolo.models.measures import MEASURES, Sample
from diabolo.schemas.model_options import ModelOptions
from support.models import numbers


def precision(x, bits):
    sample = Sample(x.astype(np.float32), np.full(len(x), -1), numbers(x.shape[1]), ModelOptions())
    predictor = SimpleNamespace(predict=lambda _: {"hash": np.packbits(bits, axis=1)})
    return 1 - MEASURES["retrieval"](predictor, sample).mean()


def test_without_labels_a_rows_matches_are_its_cluster():
    x, clusters = make_blobs(300, 20, centers=10, random_state=0)
    by_cluster = clusters[:, None] == np.arange(10)
    assert precision(x, by_cluster) > 0.95
    assert precision(x, np.roll(by_cluster, 1, axis=0)) < 0.2
    assert precision(x, by_cluster[:, :5] | by_cluster[:, 5:]) < 0.55
