from dataclasses import dataclass

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import make_blobs
from sklearn.metrics import average_precision_score, roc_auc_score

from diabolo.models.baselines import fit_pca, pca_predictor
from diabolo.models.measures import MEASURES, Sample, squared_errors
from diabolo.models.measures.detection import made_up_anomalies
from diabolo.models.rows import Rows
from diabolo.schemas.blocks import Block
from diabolo.schemas.model_options import ModelOptions
from diabolo.schemas.results.model_summary import ModelSummary

BLOCKS = [Block(name="numbers", kind="numbers", shape=(20,))]


@dataclass
class Fixed:
    """Gives the answers that it was made with."""

    answers: dict

    def predict(self, x):
        return self.answers

    def impute(self, x):
        return self.answers["reconstruction"]

    def sample(self, seeds):
        return self.answers["samples"]


def sample_of(x, labels=None, blocks=BLOCKS):
    labels = np.full(len(x), -1) if labels is None else labels
    return Sample(x.astype(np.float32), labels, blocks, ModelOptions())


def pca_of(x, size):
    summary = ModelSummary(
        presets=(),
        code_size=size,
        bits=size,
        measure="",
        pca_components=size,
        parameters=0,
        epochs=0,
    )
    rows = Rows.of(x)
    return pca_predictor(fit_pca(rows, size), summary, BLOCKS, rows.sample(1000))


@pytest.fixture(scope="module")
def blobs():
    x, labels = make_blobs(300, 20, centers=6, random_state=0)
    x = x / x.std()
    x[np.random.default_rng(0).random(x.shape) < 0.02] = np.nan
    return sample_of(x, labels)


@pytest.mark.parametrize("name", MEASURES)
def test_a_better_subject_has_lower_losses_and_the_same_ones_twice(name, blobs):
    measure = MEASURES[name]
    if name == "separation":
        good, poor = (pca_of(blobs.x[blobs.labels == label], 2) for label in (0, 1))
    else:
        good, poor = pca_of(blobs.x, 5), pca_of(blobs.x * np.arange(20, dtype=np.float32), 1)
    losses = measure(good, blobs)
    assert losses.shape == measure(poor, blobs).shape
    assert losses.min() >= 0
    assert losses.mean() < measure(poor, blobs).mean()
    np.testing.assert_array_equal(losses, measure(good, blobs))


@pytest.mark.parametrize("rows", [1, 2, 3])
@pytest.mark.parametrize("name", MEASURES)
def test_a_handful_of_rows_can_be_measured(name, rows, blobs):
    losses = MEASURES[name](pca_of(blobs.x, 3), sample_of(blobs.x[:rows]))
    assert np.isfinite(losses.mean())


@pytest.mark.parametrize("fault", [np.nan, np.inf])
@pytest.mark.parametrize("name", sorted(MEASURES.keys() - {"recall", "retrieval"}))
def test_one_faulty_answer_is_never_hidden(name, fault, blobs):
    rows = np.nan_to_num(blobs.x)
    rows[7] = fault
    answers = {"code": rows, "reconstruction": rows, "samples": rows, "score": rows[:, 0]}
    assert not np.isfinite(MEASURES[name](Fixed(answers), sample_of(blobs.x)).mean())


def test_squared_errors_leave_missing_cells_out():
    x = np.array([[1, np.nan, 3], [np.nan, np.nan, np.nan]])
    np.testing.assert_array_equal(squared_errors(x, np.full((2, 3), 5)), [20, 0])


def test_a_gross_error_costs_no_more_than_the_cap():
    x = np.array([[1.0, -1], [-1, 1]])
    predictor = Fixed({"reconstruction": x + np.array([[0.01, 0], [1e6, 0]])})
    losses = MEASURES["robust_error"](predictor, sample_of(x))
    np.testing.assert_allclose(losses, [1e-4, 2], rtol=1e-3)


def test_retrieval_is_scikit_learns_average_precision(blobs):
    bits = np.nan_to_num(blobs.x[:, :5]) > 0
    losses = MEASURES["retrieval"](Fixed({"hash": np.packbits(bits, axis=1)}), blobs)
    for query in range(10):
        others = np.arange(300) != query
        same = blobs.labels[others] == blobs.labels[query]
        expected = average_precision_score(same, -(bits[others] != bits[query]).sum(axis=1))
        assert losses[query] == pytest.approx(1 - expected)


def test_detection_is_scikit_learns_roc_auc_ties_included():
    random = np.random.default_rng(0)
    labels = (random.random(200) < 0.2).astype(int)
    scores = random.integers(0, 5, 200) + labels
    measure = MEASURES["detection"]
    losses = measure(Fixed({"score": scores}), sample_of(np.zeros((200, 20)), labels))
    assert measure.scale(losses.mean()) == pytest.approx(roc_auc_score(labels, scores))


def test_made_up_anomalies_swap_whole_categories():
    blocks = [Block(name=name, kind="category", shape=(4,)) for name in "ab"]
    x = np.eye(4)[np.random.default_rng(0).integers(0, 4, (100, 2))].reshape(100, 8)
    made_up = made_up_anomalies(sample_of(x, blocks=blocks))
    np.testing.assert_array_equal(made_up.reshape(200, 4).sum(axis=1), 1)
    assert (made_up != x).any(axis=1).mean() > 0.6


def test_stress_is_what_scaling_the_codes_cannot_mend():
    x = np.random.default_rng(0).normal(size=(30, 20))
    losses = MEASURES["stress"](Fixed({"code": 7 * x[:, :2]}), sample_of(x))
    _, residual, *_ = np.linalg.lstsq(pdist(x[:, :2])[:, None], pdist(x), rcond=None)
    assert losses.mean() == pytest.approx(residual[0] / np.square(pdist(x)).sum(), rel=1e-4)


def test_samples_must_be_both_real_and_varied(blobs):
    real, fresh = np.nan_to_num(blobs.x).reshape(2, 150, 20)

    def distance(samples):
        return MEASURES["sample_distance"](Fixed({"samples": samples}), sample_of(real)).mean()

    apart = cdist(real, fresh)
    assert distance(fresh) == pytest.approx((apart.min(0).mean() + apart.min(1).mean()) / 2)
    gaussian = distance(pca_of(fresh, 5).sample(np.arange(150)))
    assert distance(fresh) < gaussian < distance(np.tile(fresh.mean(axis=0), (150, 1)))
    assert gaussian < distance(np.tile(fresh[0], (150, 1)))
