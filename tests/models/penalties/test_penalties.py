import numpy as np
import pytest
import tensorflow as tf
from scipy import special
from scipy.spatial.distance import cdist

from diabolo.models import PENALTIES, build_for
from support.models import array, normal, scrambled, step_of

X = normal(8, 6)
LABELS = np.arange(8, dtype=np.int32) % 2
ONE_LINEAR_LAYER = {"body": {"hidden": [], "tied": True}, "pretraining": "none"}


def with_penalty(name, settings, **options):
    options = {"code_size": 3, "body": {"hidden": [5]}} | options
    return scrambled(X, LABELS, penalties={name: settings}, **options)


def value(model, name, x=X, labels=LABELS):
    return float(model.penalties[name].value(step_of(model, x, labels)))


def jacobians(model, x):
    x = tf.constant(x)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        code = model.encode(x)
    return tape.batch_jacobian(code, x, experimental_use_pfor=False).numpy()


def test_weight_decay_sums_the_matrices_and_no_bias():
    model = with_penalty("weight_decay", 0.5)
    total = sum(np.square(v.numpy()).sum() for v in model.body.weights if v.ndim == 2)
    assert array(model.terms(model.batch_of(X)))[1] == pytest.approx(0.5 * total, rel=1e-5)


@pytest.mark.parametrize("form", ["mean", "per_example"])
@pytest.mark.parametrize(("activation", "rest"), [("sigmoid", 0), ("tanh", -1)])
def test_sparsity_is_the_divergence_between_bernoullis(form, activation, rest):
    model = with_penalty("sparsity", {"form": form, "target": 0.2}, code={"activation": activation})
    p = ((array(model.encode(X)) - rest) / (1 - rest)).clip(1e-4, 1 - 1e-4)
    p = p.mean(axis=0, keepdims=True) if form == "mean" else p
    expected = (special.rel_entr(0.2, p) + special.rel_entr(0.8, 1 - p)).sum(axis=1).mean()
    assert value(model, "sparsity") == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu", "selu"])
def test_sparsity_is_finite_at_saturation(activation):
    model = with_penalty("sparsity", {"form": "per_example"}, code={"activation": activation})
    assert np.isfinite(value(model, "sparsity", 1e4 * X))


def test_l1_sums_the_sizes():
    model = with_penalty("sparsity", {"form": "l1", "relative": False})
    expected = np.abs(array(model.encode(X))).sum(axis=1).mean()
    assert value(model, "sparsity") == pytest.approx(expected, rel=1e-5)


def test_winner_take_all_keeps_each_rows_greatest():
    model = scrambled(X, code={"keep": 0.25}, code_size=8)
    raw, code = array(step_of(model, X).raw), array(model.encode(X))
    np.testing.assert_array_equal(code, np.where(raw >= np.sort(raw)[:, -2:-1], raw, 0))


def test_contraction_equals_autodiff():
    model = with_penalty("contraction", {"directions": 3, "relative": False})
    expected = np.square(jacobians(model, X)).sum(axis=(1, 2)).mean()
    assert value(model, "contraction") == pytest.approx(expected, rel=1e-4)


def test_random_directions_are_right_on_average():
    model = with_penalty("contraction", {"relative": False})
    expected = np.square(jacobians(model, X)).sum(axis=(1, 2)).mean()
    many = np.tile(X, (500, 1))
    assert value(model, "contraction", many, None) == pytest.approx(expected, rel=0.05)


def test_a_linear_layers_contraction_is_its_weight_decay_and_it_has_no_curvature():
    settings = {"directions": 3, "relative": False, "curvature": 100}
    penalties = {"contraction": settings, "weight_decay": 1}
    model = scrambled(X, code_size=3, penalties=penalties, **ONE_LINEAR_LAYER)
    assert value(model, "contraction") == pytest.approx(value(model, "weight_decay"), rel=1e-5)


def test_the_higher_order_term_equals_autodiff():
    settings = {"directions": 3, "relative": False, "curvature": 50, "radius": 0.5}
    model = with_penalty("contraction", settings)
    here = jacobians(model, X)
    there = jacobians(model, X + 0.5 * array(step_of(model, X).noise.normal(6)))
    expected = (np.square(here) + 50 * np.square(here - there)).sum(axis=(1, 2)).mean()
    assert value(model, "contraction") == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "settings"),
    [("contraction", {"directions": 3}), ("laplacian", {}), ("sparsity", {"form": "l1"})],
)
def test_shrinking_the_code_gains_nothing(name, settings):
    model = with_penalty(name, settings)
    before = value(model, name)
    model.code.scales.assign(model.code.scales / 10)
    assert value(model, name) == pytest.approx(before, rel=1e-3)


@pytest.mark.parametrize("sammon", [False, True])
def test_stress_compares_the_distances(sammon):
    model = with_penalty("stress", {"sammon": sammon})
    code = array(model.encode(X))
    wanted = cdist(X, X)
    misses = (wanted - cdist(code, code)) ** 2 / (wanted + np.eye(8) if sammon else 1)
    assert value(model, "stress") == pytest.approx(misses.mean(), rel=1e-4)


def test_relations_compare_the_strong_similarities():
    model = with_penalty("relations", {"threshold": 0.5})
    wanted, got = (rows @ rows.T for rows in (X, array(model.reconstruct(X))))
    expected = np.square(wanted * (wanted >= 0.5) - got * (got >= 0.5)).mean()
    assert value(model, "relations") == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("graph", ["neighbours", "labels"])
def test_the_laplacian_sums_over_the_edges(graph):
    model = with_penalty("laplacian", {"graph": graph})
    barred = np.eye(8) + (graph == "labels") * (LABELS[:, None] != LABELS)
    code, partners = array(model.encode(X)), (cdist(X, X) + 1e9 * barred).argmin(axis=1)
    variances = code.var(axis=0) + code.var(axis=0).mean() / 100
    expected = ((code - code[partners]) ** 2 / variances).sum(axis=1).mean()
    assert value(model, "laplacian") == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        *({"penalties": {name: {}}} for name in PENALTIES.built_in if name != "sparsity"),
        *({"model": preset} for preset in ["sparse", "sparse-per-example", "sparse-l1"]),
        *({"model": preset} for preset in ["laplacian", "hashing", "variational"]),
    ],
    ids=str,
)
def test_a_penalty_means_the_same_at_any_batch_size(options):
    model = scrambled(X, code_size=2, **options)
    for name in model.penalties:
        repeated = value(model, name, np.tile(X, (32, 1)), None)
        assert repeated == pytest.approx(value(model, name, X, None), rel=1e-4, abs=1e-6)


def test_a_default_weight_follows_the_datas_scale():
    small, large = (build_for(scale * normal(64, 6), model="contractive") for scale in (1, 30))
    ratios = [
        np.divide(*array(model.terms(model.batch_of(scale * normal(64, 6)))))
        for model, scale in [(small, 1), (large, 30)]
    ]
    assert ratios[0] == pytest.approx(ratios[1], rel=0.01)


@pytest.mark.parametrize("softness", [0, 0.05, 0.5])
def test_nca_is_the_cross_entropy_of_picking_the_near_rows(softness):
    model = scrambled(X, LABELS, goal="hash", bits=4, penalties={"nca": {"softness": softness}})
    raw, apart = array(step_of(model, X, LABELS).raw), cdist(X, X)
    bits, barred = np.tanh(2 * raw / raw.std(axis=0)), 1e9 * np.eye(len(X))
    picks = special.log_softmax(bits @ bits.T - barred, axis=1)
    targets = special.softmax(-apart / ((softness or 1e-6) * apart.mean()) - barred, axis=1)
    expected = -(targets * picks).sum(axis=1).mean() - np.log(len(X) - 1)
    assert value(model, "nca") == pytest.approx(expected, abs=0.02)
