import numpy as np
import pytest
import tensorflow as tf
from scipy.spatial.distance import pdist

from diabolo.components.features.layout import Layout
from diabolo.schemas.dataset import Dataset, Feature
from diabolo.schemas.errors import InputError
from diabolo.schemas.model_options import ModelOptions
from support.features import transform
from support.models import normal

WIDTH = 40
VECTOR = Feature(name="x", kind="vector", tensor="x", shape=(WIDTH,))
COLUMNS = [Feature(name=f"e{i}", kind="number", tensor="x", position=i) for i in range(WIDTH)]
PRICE = Feature(name="price", kind="number", tensor="price")

X = normal(300, WIDTH) * np.float32([30, 1e-3, 0, *[1] * (WIDTH - 3)])
X[0, 5] = 200
UNIT = X / np.linalg.norm(X, axis=1, keepdims=True)


def fitted(features, options, **raw):
    dataset = Dataset(features=tuple(features))
    unfitted = Layout.unfitted(dataset, ModelOptions(**options).vector_rule(dataset))
    return unfitted.fit(unfitted.analyze(raw))


def distortion(transformed, x):
    ratios = pdist(transformed) / pdist(x)
    return np.ptp(ratios) / ratios.mean()


@pytest.mark.parametrize(
    ("features", "options", "x", "kept"),
    [
        ([VECTOR], {"goal": "hash"}, X, X),
        ([VECTOR], {"goal": "hash"}, UNIT, UNIT),
        ([VECTOR], {"goal": "hash", "metric": "cosine"}, X, UNIT),
        ([VECTOR], {}, UNIT.astype(np.float16).astype(np.float32), UNIT),
        ([VECTOR], {"goal": "detect", "metric": "euclidean"}, X, X),
        (COLUMNS, {"goal": "hash"}, UNIT, UNIT),
        (COLUMNS, {"goal": "hash", "metric": "euclidean"}, X, X),
    ],
)
def test_a_vector_keeps_its_distances(features, options, x, kept):
    assert distortion(transform(fitted(features, options, x=x), x=x), kept) < 0.02


@pytest.mark.parametrize(
    ("features", "options", "x"),
    [
        ([VECTOR], {}, X),
        ([VECTOR], {"goal": "detect"}, UNIT),
        ([VECTOR], {}, 12 * UNIT),
        (COLUMNS, {}, X + np.float32(np.arange(WIDTH) == 9) * 1e6),
        ([VECTOR], {"goal": "hash", "match": "topics"}, UNIT),
        (COLUMNS, {"goal": "hash"}, X),
    ],
)
def test_other_numbers_are_scaled_by_column(features, options, x):
    stds = transform(fitted(features, options, x=x), x=x).std(axis=0)
    np.testing.assert_allclose(stds[:2], 1, atol=0.3)


def test_one_complete_row_does_not_make_the_rest_unit_vectors():
    x = np.vstack([UNIT[:1], np.where(np.eye(WIDTH)[np.arange(300) % WIDTH], np.nan, X)])
    assert not fitted([VECTOR], {"goal": "hash"}, x=np.float32(x)).units.numbers.cosine


def test_a_number_beside_a_vector_is_scaled_by_itself():
    raw = {"x": X, "price": 1000 * normal(300)}
    x = transform(fitted([VECTOR, PRICE], {"metric": "cosine"}, **raw), **raw)
    assert distortion(x[:, :WIDTH], UNIT) < 1e-3
    assert x[:, WIDTH].std() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(("metric", "expected"), [("euclidean", X), ("cosine", UNIT)])
def test_a_vector_comes_back_in_its_own_units_or_at_unit_length(metric, expected):
    layout = fitted([VECTOR], {"metric": metric}, x=X)
    restored = layout.inverse_transform(tf.constant(transform(layout, x=X)))["x"]
    np.testing.assert_allclose(restored, expected, atol=1e-3)


def test_under_the_cosine_a_vector_of_zeros_is_missing_and_a_gap_stays_one():
    rows = np.stack([np.zeros(WIDTH, np.float32), X[1]])
    rows[1, 4] = np.nan
    x = transform(fitted([VECTOR], {"metric": "cosine"}, x=X), x=rows)
    assert np.isnan(x).sum(axis=1).tolist() == [WIDTH, 1]


def test_a_metric_needs_numbers():
    words = Dataset(features=(Feature(name="t", kind="text", tensor="t"),))
    with pytest.raises(InputError, match="this data has none"):
        ModelOptions(metric="cosine").vector_rule(words)
