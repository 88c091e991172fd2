import numpy as np
import pytest
import tensorflow as tf
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

from diabolo.models.baselines import fit_pca
from diabolo.models.baselines.distances import detection_baselines
from diabolo.models.heads.anomaly_signals import Reconstructed
from diabolo.models.heads.calibration import Calibration, as_if_held_out, folds
from diabolo.models.heads.centres import Centres
from diabolo.models.heads.denoiser import Denoiser
from diabolo.models.heads.outliers import past_a_gap
from diabolo.models.rows import Rows
from diabolo.schemas.blocks import Block
from support.heads import heads_for, numbers, scored

slow = pytest.mark.slow
every_mode = pytest.mark.parametrize(
    "options", [{}, pytest.param({"goal": "detect"}, marks=slow)], ids=["encode", "detect"]
)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def correlated(random, rows, width=10):
    mixing = np.random.default_rng(1).normal(size=(2, width))
    x = random.normal(size=(rows, 2)) @ (mixing / np.linalg.norm(mixing, axis=0))
    return x + random.normal(0, 0.2, x.shape)


@every_mode
def test_fresh_clean_rows_are_flagged_at_the_false_alarm_rate(options, random):
    training, fresh = random.normal(size=(2, 5000, 10))
    answers = scored(heads_for(training, 4, **options), fresh)
    assert 0.005 < answers["is_anomaly"].mean() < 0.016
    for level in (0.05, 0.5, 0.9):
        assert (answers["p_value"] < level).mean() == pytest.approx(level, abs=0.04)


@every_mode
def test_three_hundred_rows_are_enough_to_calibrate(options, random):
    fresh = correlated(random, 2000)
    fits = [heads_for(correlated(random, 300), false_alarm_rate=0.02, **options) for _ in range(3)]
    assert 0.01 < np.mean([scored(heads, fresh)["is_anomaly"] for heads in fits]) < 0.04


@every_mode
def test_most_anomalies_are_flagged_when_a_tenth_of_the_training_rows_are(options, random):
    x = correlated(random, 2000)
    x[::10] += random.normal(0, 1, (200, 10))
    flagged = scored(heads_for(x, **options), x)["is_anomaly"]
    assert flagged[::10].mean() > 0.9
    assert np.delete(flagged, np.s_[::10]).mean() < 0.03


@slow
@pytest.mark.parametrize(("rows", "width"), [(300, 10), (2000, 2), (2000, 40)])
def test_a_tenth_of_the_rows_cannot_hide_by_being_alike(rows, width, random):
    x = random.normal(size=(rows, width))
    x[::10] = x[::10] / 2 + 10 / width**0.5
    x /= x.std(axis=0)
    flagged = scored(heads_for(x, goal="detect"), x)["is_anomaly"]
    assert flagged[::10].mean() > 0.9
    assert np.delete(flagged, np.s_[::10]).mean() < 0.04


@slow
@pytest.mark.parametrize("groups", [10, 20])
def test_the_outer_ones_of_many_normal_groups_are_not_anomalies(groups, random):
    centres = random.normal(size=(groups, 8))
    training, fresh = random.choice(centres, (2, 2000)) + random.normal(0, 0.1, (2, 2000, 8))
    assert scored(heads_for(training, goal="detect"), fresh)["is_anomaly"].mean() < 0.03


def test_a_heavy_tail_is_kept_and_a_group_past_it_is_dropped(random):
    normal, group = 10 * random.lognormal(0, 0.7, 2700), random.normal(90, 4, 300)
    scores = np.r_[normal, group]
    by_numbers, by_flags = np.outer(scores, [1, 0]), np.outer(scores, [1, 0.5])
    assert not past_a_gap(by_numbers[:2700]).any()
    assert 270 < past_a_gap(by_numbers).sum() < 400
    assert not past_a_gap(by_numbers, by_flags).any()
    assert not past_a_gap(np.r_[by_numbers, by_numbers[2700:]]).any()  # Too many to be anomalies.


def with_holes(x, random):
    return np.where(random.random(x.shape) < 0.05, np.nan, x)


ORDINARY = {
    "a rare flag": lambda x, random: np.c_[x, 4.5 * (random.random(len(x)) < 0.05)],
    "counts": lambda x, random: np.c_[x, 4.5 * random.poisson(0.05, (len(x), 3))],
    "empty cells": with_holes,
    "heavy tails": lambda x, random: x / np.sqrt(random.chisquare(3, (len(x), 1)) / 3),
}


@every_mode
@pytest.mark.parametrize("change", ORDINARY.values(), ids=ORDINARY)
def test_what_is_rare_but_ordinary_keeps_the_false_alarm_rate(options, change, random):
    training, fresh = (change(correlated(random, rows, 5), random) for rows in (2000, 5000))
    assert 0.002 < scored(heads_for(training, **options), fresh)["is_anomaly"].mean() < 0.02


@slow
def test_the_rate_is_kept_though_the_masked_autoencoder_memorises_its_rows(random):
    kinds = random.integers(0, 5, (3300, 1))
    values = np.where(random.random((3300, 8)) < 0.8, kinds, random.integers(0, 5, (3300, 8)))
    x = np.eye(6)[values].reshape(3300, 48)
    blocks = [Block(name=f"c{number}", kind="category", shape=(6,)) for number in range(8)]
    heads = heads_for(x[:300], 4, blocks, np.arange(48) // 6, has_masked=True, goal="detect")
    assert 0.001 < scored(heads, x[300:])["is_anomaly"].mean() < 0.02


def test_known_anomalies_bring_out_those_that_only_they_tell_apart(random):
    x, known, fresh = (correlated(random, rows).astype(np.float32) for rows in (1500, 15, 1000))
    along = 3 * np.linalg.svd(x, full_matrices=False)[2][0] * np.sqrt(5)
    x[::40] += along
    fresh[::10] += along
    is_anomaly = np.arange(1000) % 10 == 0
    without, helped = (scored(heads_for(x, anomalies=k), fresh) for k in (None, known + along))
    before, after = (roc_auc_score(is_anomaly, each["score"]) for each in (without, helped))
    assert after > before + 0.1
    assert helped["is_anomaly"][~is_anomaly].mean() < 0.03


@every_mode
def test_the_centre_of_a_ring_is_flagged_though_it_comes_back_exactly(options, random):
    angles = random.uniform(0, 2 * np.pi, 2000)
    ring = 1.4 * np.c_[np.cos(angles), np.sin(angles)] + random.normal(0, 0.07, (2000, 2))
    answers = scored(heads_for(ring, **options), [[0, 0], [1.4, 0]])
    assert answers["is_anomaly"].tolist() == [True, False]


@every_mode
@pytest.mark.parametrize("code_size", [2, 8])
def test_the_first_reason_is_the_shifted_column(options, code_size, random):
    probes, columns = correlated(random, 20), np.arange(20) % 10
    probes[np.arange(20), columns] += 2.5
    answers = scored(heads_for(correlated(random, 1000), code_size, **options), probes)
    assert answers["p_value"].max() < 0.05
    np.testing.assert_array_equal(answers["feature_error"].argmax(axis=1), columns)
    np.testing.assert_allclose(answers["feature_error"].sum(axis=1), answers["score"], rtol=1e-5)


@every_mode
@pytest.mark.parametrize("width", [5, 300])
def test_a_change_in_a_constant_column_raises_the_score(options, width, random):
    x = np.c_[np.zeros(300), correlated(random, 300, width)]
    heads, change = heads_for(x, **options), np.eye(width + 1)[0]
    fresh = np.c_[np.zeros(20), correlated(random, 20, width)]
    before, after, absurd = (scored(heads, fresh + size * change) for size in (0, 1, 1e30))
    assert (after["score"] > before["score"]).all()
    assert np.isfinite(absurd["feature_error"]).all()
    assert absurd["is_anomaly"].all()


@every_mode
def test_an_unseen_category_shows_in_its_own_feature(options, random):
    blocks = [numbers(3), Block(name="size", kind="category", shape=(4,))]
    x = np.c_[correlated(random, 300, 3), np.eye(4)[random.integers(0, 3, 300)]]
    heads = heads_for(x, 4, blocks=blocks, groups=np.array([0, 1, 2, 3, 3, 3, 3]), **options)
    answers = scored(heads, np.c_[correlated(random, 20, 3), np.eye(4)[[3] * 20]])
    assert (answers["feature_error"].argmax(axis=1) == 3).all()
    assert answers["is_anomaly"].all()


def test_a_missing_cell_is_never_a_reason(random):
    probes = correlated(random, 10)
    probes[np.arange(10), np.arange(10)] = np.nan
    answers = scored(heads_for(correlated(random, 300)), probes)
    assert np.isfinite(answers["score"]).all()
    np.testing.assert_array_equal(answers["feature_error"] == 0, np.isnan(probes))


def test_a_row_is_too_empty_only_if_training_had_none_like_it(random):
    x, probes = correlated(random, 300), correlated(random, 3)
    probes[0, 5:] = probes[1, 3:] = probes[2] = np.nan
    answers = scored(heads_for(x), probes)
    assert answers["is_too_empty"].tolist() == answers["is_anomaly"].tolist() == [False, True, True]
    np.testing.assert_allclose(answers["feature_error"].sum(axis=1), answers["score"], rtol=1e-5)
    x[::20, 3:] = np.nan
    assert scored(heads_for(x), probes)["is_too_empty"].tolist() == [False, False, True]


@every_mode
def test_a_missing_cell_raises_no_alarm_where_its_guess_is_no_real_value(options, random):
    training, fresh = (np.c_[correlated(random, 500), random.choice([-1, 1], 500)] for _ in "ab")
    fresh[:, -1] = np.nan
    assert scored(heads_for(training, **options), fresh)["is_anomaly"].mean() < 0.05


@every_mode
@pytest.mark.parametrize("rows", [2, 5, 40])
def test_identical_rows_are_normal_and_any_other_is_not(options, rows):
    answers = scored(heads_for(np.ones((rows, 3)), **options), [[1, 1, 1], [1, 2, 1]])
    assert answers["is_anomaly"].tolist() == [False, True]


@every_mode
def test_a_row_is_scored_alike_in_any_batch(options, random):
    x = random.integers(0, 3, (700, 12)).astype(np.float32) / 3
    heads = heads_for(x[:600], **options)
    score = tf.function(heads.score, [tf.TensorSpec([None, 12])], autograph=False)
    together, alone = score(x[550:]), [score(row[None]) for row in x[550:]]
    for name, values in together.items():
        singly = np.concatenate([answer[name] for answer in alone])
        np.testing.assert_allclose(singly, values, rtol=1e-5, atol=1e-5)
    assert score(x[:0])["feature_error"].shape == (0, 12)


def test_the_centre_is_the_nearest_by_the_spread_within_clusters(random):
    x = correlated(random, 300, 4).astype(np.float32)
    layer = Centres(x, 8, 10, ridge=0.5)
    centres = layer.centres.numpy()
    spread = np.cov((x - centres[cdist(x, centres).argmin(axis=1)]).T)
    ridge = np.trace(spread) / 8
    apart = cdist(x, centres, "mahalanobis", VI=np.linalg.inv(np.eye(4) + spread / ridge))
    lengths = np.linalg.norm(layer(x, x == x)[1], axis=1)
    np.testing.assert_allclose(lengths, apart.min(axis=1), rtol=0.02)


def test_a_wider_cluster_has_a_greater_radius(random):
    x = np.float32(random.normal(size=(600, 20)) * np.tile([[1], [3]], (300, 1)))
    x[::2] += 50
    radii = np.asarray(Centres(x, 2, 5, ridge=10)(x, x == x)[2])
    assert radii[1, 0] / radii[0, 0] == pytest.approx(3, rel=0.08)


def test_an_interrupt_stops_the_denoisers_training(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("sklearn.neural_network._multilayer_perceptron.gen_batches", interrupt)
    with pytest.raises(KeyboardInterrupt):
        Denoiser(np.float32([[-1], [1]]), seed=0)


def test_the_denoiser_learns_the_posterior_mean_of_two_points():
    denoiser = Denoiser(np.float32([[-1], [1]] * 500), seed=0)
    probes = np.float32([[-1.5], [-0.5], [0.3], [1]])
    for level in (0.8, 1.6, 2.4):
        residual = denoiser.residual(probes, level)
        np.testing.assert_allclose(probes - residual, np.tanh(probes / level**2), atol=0.1)


@pytest.mark.parametrize("name", ["PCA's error", "the Mahalanobis distance"])
def test_a_baseline_scores_as_its_formula_does(name, random):
    x = correlated(random, 200, 4).astype(np.float32)
    offsets, covariance = x - x.mean(axis=0), np.cov(x.T)
    minor = np.linalg.eigh(covariance)[1][:, :2]
    inverse = np.linalg.inv(covariance + 0.01 * np.trace(covariance) / 4 * np.eye(4))
    form = minor @ minor.T if name == "PCA's error" else inverse
    expected = np.sqrt(np.sum(offsets @ form * offsets, axis=1))
    baseline = detection_baselines(fit_pca(Rows.of(x), 4), 2)[name]
    np.testing.assert_allclose(baseline.predict(x)["score"], expected, rtol=0.01)
    ratios = scored(heads_for(x, baseline=baseline), x)["score"] / expected
    np.testing.assert_allclose(ratios, ratios[0], rtol=0.01)


def test_an_ensembles_error_is_the_median_of_its_members(random):
    x = correlated(random, 100).astype(np.float32)
    heads = heads_for(x, model="randnet")
    errors = heads.autoencoder.member_errors(x) + random.normal(size=(100, 8)).astype(np.float32)
    rows = Reconstructed(*map(tf.constant, (x, x, x == x, errors, x[:, :0])))
    order = np.argsort(np.sum(heads.scorer.sources[0](rows)["error"], axis=1))
    np.testing.assert_array_equal(order, np.median(errors, axis=1).argsort())


def test_a_folds_sizes_are_raised_if_flattered_and_lowered_if_more_rows_gain(random):
    held_out, fold = random.exponential(10, (2, 2000, 2))
    np.testing.assert_allclose(as_if_held_out(fold / 2, held_out, held_out), fold, rtol=0.1)
    np.testing.assert_allclose(as_if_held_out(2 * fold, 2 * held_out, held_out), fold, rtol=0.1)
    np.testing.assert_array_equal(as_if_held_out(2 * fold, held_out, 2 * held_out), 2 * fold)


@pytest.mark.parametrize(
    ("training", "held_out", "sizes"),
    [(1, 1, []), (240, 30, [120, 120]), (3600, 450, [1600]), (8000, 1000, [])],
)
def test_folds_share_no_row_and_are_made_only_while_rows_are_lacking(training, held_out, sizes):
    masks = folds(training, held_out, enough=800)
    assert [mask.sum() for mask in masks] == sizes
    assert np.max(np.sum(masks, axis=0)) <= 1


def test_the_fitted_tail_reaches_past_the_rows_that_it_saw(random):
    probes = np.float32([0, 1000 ** (1 / 5) - 1])
    p_values = np.median([Calibration(random.pareto(5, 300))(probes) for _ in range(20)], axis=0)
    assert p_values[0] == 1
    assert 5e-4 < p_values[1] < 2e-3
