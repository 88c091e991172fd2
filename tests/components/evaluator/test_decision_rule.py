import numpy as np
import pytest
from scipy import stats

from diabolo.components.evaluator.decision_rule import compare
from diabolo.models.measures import MEASURES

ERROR = MEASURES["squared_error"]


def losses(rows, worse_by, noise):
    random = np.random.default_rng(0)
    rival = random.uniform(5, 15, rows)
    jitter = random.normal(0, noise, rows)
    return rival * (1 + worse_by) + jitter - jitter.mean(), rival


@pytest.mark.parametrize(
    ("rows", "worse_by", "noise", "lost"),
    [
        (1000, -0.5, 1, False),
        (1000, 0.005, 0, False),
        (1000, 0.03, 1, True),
        (20, 0.03, 3, False),
        (20, 0.11, 30, True),
    ],
)
def test_a_model_loses_by_a_wide_margin_or_by_a_sure_one(rows, worse_by, noise, lost):
    comparison = compare(*losses(rows, worse_by, noise), "PCA", ERROR)
    assert comparison.lost == lost
    assert comparison.worse_by == pytest.approx(worse_by)


@pytest.mark.parametrize("rows", [500, 200_000])
def test_the_bound_agrees_with_students(rows):
    model, rival = losses(rows, 0.02, 2)
    gaps = (model - rival) / rival.mean()
    expected = stats.ttest_1samp(gaps, 0, alternative="greater").confidence_interval(0.95).low
    found = compare(model, rival, "PCA", ERROR).surely_worse_by
    assert found == pytest.approx(expected, abs=0.25 * stats.sem(gaps))


def test_rounding_noise_is_no_loss_to_a_perfect_rival():
    assert not compare(np.full(100, 1e-12), np.zeros(100), "PCA", ERROR).lost
    assert compare(np.full(100, 1e-3), np.zeros(100), "PCA", ERROR).lost


def test_rows_of_one_cluster_count_as_one():
    model, rival = losses(60, 0.03, 3)
    alone = compare(model, rival, "PCA", ERROR)
    repeated = model.repeat(50), rival.repeat(50), "PCA", ERROR
    assert compare(*repeated).lost
    together = compare(*repeated, np.arange(60).repeat(50))
    assert not together.lost
    assert together.interval == pytest.approx(alone.interval)


@pytest.mark.parametrize("rows", [5, 200])
@pytest.mark.parametrize("measure", [ERROR, MEASURES["detection"]])
def test_the_interval_holds_the_true_gap_99_times_in_100(rows, measure):
    random, held = np.random.default_rng(0), 0
    truth = -0.05 / (0.8 if measure.shortfall else 0.2)
    for _ in range(300):
        rival = random.normal(0.2, 0.03, rows)
        low, high = compare(rival - random.normal(0.05, 0.02, rows), rival, "", measure).interval
        held += low <= truth <= high
    assert 291 <= held < 300


def test_in_time_the_interval_is_the_textbook_one_for_a_further_stretch():
    logs = np.random.default_rng(0).normal(-1, 0.02, 5)
    low, high = compare(np.exp(logs), np.ones(5), "PCA", ERROR, np.arange(5), True).interval
    expected = stats.t.interval(0.99, 4, logs.mean(), logs.std(ddof=1) * np.sqrt(1 + 1 / 5))
    assert np.log1p([low, high]) == pytest.approx(expected, abs=0.003)
