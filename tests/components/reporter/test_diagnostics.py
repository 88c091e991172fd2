"""The report's figures, against independent references."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

from diabolo.components.artifacts.report_samples import SampledRows
from diabolo.components.artifacts.training_notes import encoder_filters
from diabolo.components.features.layout import Layout
from diabolo.components.reporter import charts
from diabolo.components.reporter.diagnostics import Diagnostics
from diabolo.components.reporter.drawing import draw
from diabolo.models import build_for
from diabolo.models.baselines import fit_pca
from diabolo.models.rows import Rows
from diabolo.schemas.dataset import Dataset, Feature
from diabolo.schemas.results.model_summary import ModelSummary
from diabolo.schemas.results.units import Scaling, Units

X = (np.random.default_rng(0).normal(size=(300, 9)) * np.arange(9, 0, -1)).astype(np.float32)


def diagnostics(x, reconstruction, code):
    rows = SampledRows(x, None, code, reconstruction)
    summary = ModelSummary.model_construct(pca_components=2, findings={})
    return Diagnostics(rows, None, summary, fit_pca(Rows.of(X), 256))


def by_pca(x, size):
    pca = PCA(size).fit(X)
    return pca.inverse_transform(pca.transform(np.where(np.isnan(x), pca.mean_, x)))


def layout(features, center=(), spread=(), **vocabularies):
    numbers, none = Scaling(center=center, spread=spread), Scaling(center=(), spread=())
    units = Units(numbers=numbers, sequence=none, vocabularies=vocabularies, word_weights={})
    return Layout(Dataset(features=features), units)


def test_the_curve_is_the_error_of_scikit_learns_pca_on_the_observed_cells():
    x = np.where(np.random.default_rng(1).random(X.shape) < 0.1, np.nan, X)
    sizes, errors = diagnostics(x, X, X).pca_curve
    assert list(sizes) == list(range(1, 10))
    expected = [np.nansum(np.square(x - by_pca(x, size))) / len(x) for size in sizes]
    np.testing.assert_allclose(errors, expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("size", [1, 2, 5, 8])
def test_a_model_that_is_pca_is_matched_by_its_own_components(size):
    assert diagnostics(X, by_pca(X, size), X).matching_components == size


def test_the_contraction_ratio_and_active_units_of_a_known_code():
    found = diagnostics(X, X, np.column_stack([X / 4, np.ones(len(X))]))
    assert found.contraction_ratio == pytest.approx(0.25, rel=1e-5)
    assert found.active_units == 9


def test_the_filters_of_a_linear_encoder_are_its_weights():
    model = build_for(X, model="linear", code_size=3)
    weights = np.asarray(model.encode(np.eye(9, dtype=np.float32)) - model.encode(0 * X[:1])).T
    np.testing.assert_allclose(encoder_filters(model, X), weights, atol=1e-4)


def test_a_row_is_drawn_in_the_users_units_and_spelling():
    features = (
        Feature(name="mass", kind="number", tensor="mass"),
        Feature(name="size", kind="category", tensor="size"),
    )
    x = np.array([[1.5, 0, 1], [np.nan, 1, 0]], np.float32)
    rows = draw(x, layout(features, [10], [2], size=["s"]), np.array([[b"unseen"], [b"s"]]))
    assert [[cell.content for cell in row.values()] for row in rows] == [
        ["13", "unseen"],
        ["\N{EN DASH}", "s"],
    ]


def test_large_noisy_pictures_and_wide_tables_stay_small():
    numbers = [Feature(name=f"c{i}", kind="number", tensor="x", position=i) for i in range(5000)]
    photo = Feature(name="photo", kind="image", tensor="photo", shape=(256, 256, 3))
    wide = layout((*numbers, photo), [0] * 5000, [1] * 5000)
    [row] = draw(np.random.default_rng(0).random((1, wide.width), np.float32), wide)
    assert [cell.kind for cell in row.values()] == ["picture", "lines"]
    assert len(str(row)) < 15_000


def test_rare_and_missing_labels_share_one_colour():
    found = charts.rows_by_label(np.array([*"bbbaac", ""]), limit=2)
    assert {name: rows.sum() for name, rows in found.items()} == {"a": 2, "b": 3, "(others)": 2}
    assert charts.rows_by_label(np.array(["", ""])) == {}
