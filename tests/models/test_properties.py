"""Each preset, with its defaults and a short run, shows what it is for on rows it never saw."""

from functools import cache

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from diabolo.models.baselines import fit_itq, fit_pca, pca_predictor
from diabolo.models.core.noise import Noise
from diabolo.models.measures import MEASURES, Sample
from diabolo.models.rows import Rows
from diabolo.models.training.validation import Validation
from diabolo.schemas.model_options import ModelOptions
from support.models import DIGITS, array, curved, digits, normal, pca_error, run, squared_error

pytestmark = pytest.mark.slow

PIXELS, CLASSES = digits()
X, LABELS, FRESH, FRESH_LABELS = PIXELS[400:], CLASSES[400:], PIXELS[:400], CLASSES[:400]
SKEWED = curved(2400, 8) ** 3 / 3
SEEDS = np.arange(400, dtype=np.int64)


@cache
def trained(preset):
    size = {} if preset == "hashing" or "sparse" in preset else {"code_size": 8}
    return run(X, LABELS, DIGITS, model=preset, epochs=50, **size)


def model_of(preset):
    return trained(preset).autoencoder


def code_of(preset, x=FRESH):
    return array(model_of(preset).encode(x))


def measured(name, predictor):
    return MEASURES[name](predictor, Sample(FRESH, FRESH_LABELS, DIGITS, ModelOptions())).mean()


def predictor_of(preset):
    return Validation(model_of(preset), ModelOptions(model=preset), Rows.of(FRESH), Rows.of(X))


@pytest.mark.parametrize(
    "preset",
    [
        *["basic", "sparse", "sparse-per-example", "sparse-l1", "contractive", "denoising"],
        *["discriminative", "variational", "hashing", "relational", "distance", "laplacian"],
    ],
)
def test_a_preset_beats_pca_by_its_own_measure(preset):
    summary, rows = trained(preset).summary, Rows.of(X)
    pca = pca_predictor(fit_pca(rows, 64), summary, DIGITS, rows.sample(2000))
    assert measured(summary.measure, predictor_of(preset)) < measured(summary.measure, pca)


def test_a_deep_model_beats_pca_on_curved_data():
    x = curved(600, 8)
    model = run(x[100:], model="deep", code_size=2, epochs=60).autoencoder
    assert squared_error(model, x[:100]) < 0.2 * pca_error(x[100:], x[:100], 2)


@pytest.mark.parametrize("preset", ["sparse", "sparse-per-example"])
def test_the_mean_activation_lands_near_the_target(preset):
    np.testing.assert_allclose(code_of(preset).mean(axis=0), 0.1, atol=0.04)


def test_l1_leaves_most_units_at_zero():
    assert (code_of("sparse-l1") == 0).mean() > 0.6


def test_the_contraction_ratio_falls():
    def ratio(preset):
        moved = code_of(preset, FRESH + 0.05 * normal(*FRESH.shape)) - code_of(preset)
        return np.linalg.norm(moved, axis=1).mean() / pdist(code_of(preset)).mean()

    assert ratio("contractive") < 0.95 * ratio("basic")


def test_denoising_restores_noisy_rows_better_than_basic():
    noisy = FRESH + 0.3 * normal(*FRESH.shape)
    errors = [squared_error(model_of(preset), noisy, FRESH) for preset in ("denoising", "basic")]
    assert errors[0] < 0.95 * errors[1]


def test_robust_beats_basic_when_the_training_rows_hold_gross_errors():
    x = curved(1200, 8)
    dirty = x[200:] + 5 * (np.random.default_rng(0).random((1000, 8)) < 0.03).astype(np.float32)
    robust, basic = (
        squared_error(run(dirty, model=preset, code_size=2, epochs=60).autoencoder, x[:200])
        for preset in ("robust", "basic")
    )
    assert robust < 0.7 * basic


def test_variational_units_stay_active():
    assert trained("variational").summary.findings["active_units"] == 8


@cache
def plain_codes_of_skewed_rows():
    model = run(SKEWED[400:], model="basic", code_size=2, epochs=3).autoencoder
    codes = array(model.encode(SKEWED[:400]))
    return codes / codes.std(axis=0)


@pytest.mark.parametrize("preset", ["adversarial", "adversarial-mixture", "adversarial-uniform"])
def test_adversarial_codes_pass_for_the_prior_and_plain_ones_do_not(preset):
    model = run(SKEWED[400:], model=preset, code_size=2).autoencoder
    prior = array(model.code.prior(Noise.of_seeds(SEEDS)))

    def told_apart(code):
        points, is_code = np.vstack([code, prior]), np.arange(800) < 400
        return cross_val_score(KNeighborsClassifier(15), points, is_code).mean()

    codes = array(model.encode(SKEWED[:400]))
    assert told_apart(codes) < 0.62 < told_apart(plain_codes_of_skewed_rows())


def test_labels_choose_the_mixtures_component():
    options = {"model": "adversarial-mixture", "code": {"by_label": True}, "code_size": 2}
    model = run(X, LABELS, DIGITS, **options).autoencoder
    nearest = cdist(array(model.encode(FRESH)), model.code.centres).argmin(axis=1)
    assert (nearest == FRESH_LABELS).mean() > 0.7


def test_bits_are_balanced_and_find_better_neighbours_than_lsh_and_itq():
    def precision(bits):
        nearest = (cdist(bits, bits, "hamming") + np.eye(400)).argsort(axis=1)[:, :30]
        return (FRESH_LABELS[nearest] == FRESH_LABELS[:, None]).mean()

    bits, centred = code_of("hashing"), FRESH - X.mean(axis=0)
    np.testing.assert_allclose(bits.mean(axis=0), 0.5, atol=0.2)
    assert precision(bits) > precision(centred @ fit_itq(X, 32).normals > 0)
    assert precision(bits) > precision(centred @ normal(64, 32) > 0)


@pytest.mark.parametrize(
    ("preset", "measure"),
    [("relational", "similarity_error"), ("distance", "stress"), ("laplacian", "lost_neighbours")],
)
def test_relations_survive_better_than_under_basic(preset, measure):
    assert measured(measure, predictor_of(preset)) < 0.97 * measured(measure, predictor_of("basic"))


def test_a_graph_of_labels_keeps_class_neighbourhoods():
    penalties = {"laplacian": {"graph": "labels"}}
    model = run(X, LABELS, DIGITS, penalties=penalties, code_size=8, epochs=50).autoencoder
    mixed = measured("mixed_classes", Validation(model, ModelOptions(), Rows.of(FRESH), Rows.of(X)))
    assert mixed < 0.8 * measured("mixed_classes", predictor_of("basic"))


def test_positives_come_back_well_and_negatives_badly():
    errors = np.square(array(model_of("discriminative").reconstruct(FRESH)) - FRESH).sum(axis=1)
    assert roc_auc_score(FRESH_LABELS > 0, errors) > 0.99


def test_an_ensemble_beats_its_average_member():
    model = run(X[LABELS < 7], None, DIGITS, model="randnet", code_size=4, epochs=40).autoencoder
    errors, strange = array(model.member_errors(FRESH)), FRESH_LABELS >= 7
    members = [roc_auc_score(strange, member) for member in errors.T]
    assert roc_auc_score(strange, np.median(errors, axis=1)) > np.mean(members)


@pytest.mark.parametrize(
    ("preset", "method"),
    [
        ("variational", "prior"),
        ("denoising", "gibbs"),
        ("contractive", "walk"),
        ("hashing", "bits"),
    ],
)
def test_samples_look_like_digits_and_cover_them(preset, method):
    model = model_of(preset)
    samples = array(model.sample(SEEDS))
    shuffled = np.random.default_rng(0).permuted(FRESH, axis=0)
    assert model.recipe.sampling == method
    assert cdist(samples, X).min(axis=1).mean() < 0.7 * cdist(shuffled, X).min(axis=1).mean()
    assert len(set(LABELS[cdist(samples, X).argmin(axis=1)])) == 10
    assert len(np.unique(samples, axis=0)) > (200 if method == "bits" else 399)
