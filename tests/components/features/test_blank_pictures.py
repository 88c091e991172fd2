import numpy as np
import pytest

from diabolo.components.features.layout import Layout
from diabolo.schemas.dataset import Dataset, Feature
from support.runs import blobs

UNFITTED = Layout.unfitted(
    Dataset(features=(Feature(name="image", kind="image", tensor="x", shape=(9, 11)),))
)
CAPPED_LENS = np.random.default_rng(0).normal(12, 2, (9, 11)).astype(np.uint8)


@pytest.mark.parametrize(("blanks_in_training", "expected"), [(0, True), (1, True), (30, False)])
def test_a_blank_is_told_unless_training_had_many(blanks_in_training, expected):
    training = blobs(1000, 9, 11)
    training[:blanks_in_training] = 0
    [kind] = UNFITTED.fit(UNFITTED.analyze({"x": training})).kinds
    blanks = np.stack([CAPPED_LENS, 0 * CAPPED_LENS, 0 * CAPPED_LENS + 255])
    assert kind.is_blank({"x": blanks}).numpy().tolist() == [expected] * 3
    assert not kind.is_blank({"x": blobs(200, 9, 11, seed=1)}).numpy().any()
