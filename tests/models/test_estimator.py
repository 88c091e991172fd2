import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from diabolo.models.estimator import AutoencoderTransformer


@pytest.mark.slow
def test_it_passes_scikit_learns_checks():
    check_estimator(AutoencoderTransformer(1, model="basic", epochs=1))


def test_it_works_in_a_pipeline_and_a_grid_search():
    x, y = load_wine(return_X_y=True, as_frame=True)
    steps = StandardScaler(), AutoencoderTransformer(epochs=2), LogisticRegression()
    grid = {"autoencodertransformer__code_size": [1, 4]}
    halves = [(np.arange(0, len(x), 2), np.arange(1, len(x), 2))]
    search = GridSearchCV(make_pipeline(*steps), grid, cv=halves, error_score="raise").fit(x, y)
    assert search.best_score_ > 0.9
    names = search.best_estimator_[:-1].get_feature_names_out()
    assert list(names) == [f"autoencodertransformer{unit}" for unit in range(4)]


def test_it_beats_pca_on_a_curve_in_any_units_and_fills_gaps():
    t = np.random.default_rng(0).uniform(-2, 2, 600)
    x = 5000 + 1000 * np.column_stack([t, np.sin(2 * t), t**2 / 2])
    encoder, pca = AutoencoderTransformer(1, epochs=60).fit(x[:500]), PCA(1).fit(x[:500])
    ours, theirs = (
        np.square(e.inverse_transform(e.transform(x[500:])) - x[500:]).sum(axis=1).mean()
        for e in (encoder, pca)
    )
    assert ours < theirs / 2
    assert encoder.score(x[500:]) == pytest.approx(-ours, rel=1e-2)
    assert np.isfinite(encoder.transform([[5000, np.nan, 5000]])).all()
    with pytest.raises(ValueError, match="A code has 1 numbers, not 3"):
        encoder.inverse_transform(x)


def test_a_picture_must_fill_its_row():
    with pytest.raises(ValueError, match="make 5 values"):
        AutoencoderTransformer(image_shape=(2, 2, 1)).fit(np.eye(5))
