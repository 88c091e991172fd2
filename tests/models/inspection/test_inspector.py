import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

from diabolo.models.inspection import fit_inspector, fitting, gaussians, pixel_patches
from diabolo.models.inspection.gaussians import Gaussians, Moments
from diabolo.models.inspection.patches import as_grid, by_region
from diabolo.models.measures.faults import with_faults
from support.parts import SCRATCH, washers


def answers(inspector, pictures):
    found = inspector(pixel_patches(pictures.astype(np.float32)))
    return {name: np.asarray(values) for name, values in found.items()}


def scratches_found(inspector, output="score"):
    pictures = np.concatenate([washers(30, seed=1), washers(30, seed=2, scratched=True)])
    return roc_auc_score(np.arange(60) >= 30, answers(inspector, pictures)[output])


@pytest.fixture(scope="module")
def inspector():
    return fit_inspector(washers(100), pixel_patches, is_clean=True)


def test_a_scratch_is_found_and_the_map_peaks_on_it(inspector):
    assert scratches_found(inspector) > 0.98 > scratches_found(inspector, "baseline")
    for heat in answers(inspector, washers(5, seed=3, scratched=True))["map"]:
        peak = 4 * np.array(np.unravel_index(heat.argmax(), heat.shape)) + 2
        assert all(
            side.start - 4 <= at <= side.stop + 4 for at, side in zip(peak, SCRATCH, strict=True)
        )


def test_fresh_good_pictures_get_even_p_values(inspector):
    p_values = np.asarray(inspector.calibration(answers(inspector, washers(400, seed=4))["score"]))
    assert 0.3 < (p_values < 0.5).mean() < 0.65
    assert 0.02 < (p_values < 0.1).mean() < 0.16


def test_a_few_faulty_training_pictures_are_left_out():
    pictures = washers(100)
    pictures[::25, 40:50, 10:20] = 255
    faulty = washers(10, seed=5)
    faulty[:, 40:50, 10:20] = 255
    scores = [
        answers(fit_inspector(pictures, pixel_patches, is_clean), faulty)["score"].mean()
        for is_clean in (True, False)
    ]
    assert scores[1] > 2 * scores[0]


def test_the_baseline_can_stand_in():
    found = answers(fit_inspector(washers(16), pixel_patches, False, True), washers(3, seed=1))
    assert np.array_equal(found["score"], found["baseline"])


def test_pictures_that_never_vary_give_finite_scores():
    same = np.zeros((4, 16, 16, 1), np.uint8)
    scores = answers(fit_inspector(same, pixel_patches, False), np.r_[same[:1], same[:1] + 9])[
        "score"
    ]
    assert np.isfinite(scores).all()
    assert scores[0] < scores[1]


def test_memory_bounds_the_pictures_that_are_used(monkeypatch):
    monkeypatch.setattr(fitting, "FIRST_CALLS", 1)
    monkeypatch.setattr(fitting, "MAX_VALUES", 12 * 65 * (16**2 + 8**2 + 4**2))
    few, many = (fit_inspector(washers(40)[:n], pixel_patches, True) for n in (12, 40))
    assert all(map(np.array_equal, few.get_weights(), many.get_weights()))


def test_distances_are_mahalanobis_distances_and_a_fold_can_be_taken_out(monkeypatch):
    monkeypatch.setattr(gaussians, "PRIOR_PICTURES", 0)
    random = np.random.default_rng(0)
    patches = random.normal(3, 1, (2, 50, 4, 3)) @ random.normal(size=(3, 3))
    fitted = Gaussians.of(Moments.of(patches).plus(Moments.of(patches[:, :10]), -1))
    for region, found in zip(patches, fitted.distances(patches[:, :10]), strict=True):
        fresh, known = region[:10].reshape(-1, 3), region[10:].reshape(-1, 3)
        inverse = np.linalg.inv(np.cov(known.T, bias=True))
        expected = cdist(fresh, [known.mean(axis=0)], "mahalanobis", VI=inverse)
        assert found.ravel() == pytest.approx(expected.ravel(), rel=1e-2)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(*[st.integers(1, 3)] * 4)
def test_regions_are_put_back_where_they_were(count, down, across, each):
    sides = down * each, across * each
    grid = np.random.default_rng(0).random((count, *sides, 1), np.float32)
    regions = by_region(grid, (down, across))
    assert np.array_equal(regions[-1, 0, :, 0], grid[0, -each:, -each:].ravel())
    assert np.array_equal(as_grid(regions[..., 0], (down, across), sides), grid[..., 0])


def test_made_up_faults_are_local():
    changed = (with_faults(pictures := washers(30)) != pictures).mean(axis=(1, 2, 3))
    assert changed.min() > 0
    assert changed.max() < 0.03
