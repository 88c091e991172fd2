"""What the masked autoencoder learns of a table whose relations are known."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import ks_2samp

from diabolo.models.cells import MaskedAutoencoder, needs_masked, train_masked
from diabolo.models.cells.bins import Bins
from diabolo.models.cells.surprise import Surprise
from diabolo.models.rows import Rows
from diabolo.schemas.blocks import Block
from diabolo.schemas.model_options import ModelOptions
from support.models import array, normal, numbers

SIDE = Block(name="side", kind="category", shape=(3,))
TEXT = Block(name="text", kind="text", shape=(5,))
BLOCKS = [*numbers(4), SIDE]
GROUPS = np.array([0, 1, 2, 3, 4, 4, 4])
U, SQUARE, NOISY, FLAG, LEFT, RIGHT, UNSEEN = range(7)


def table(count, seed):
    """A number, its square, a noisy copy, a rare flag and the number's sign as a category."""
    random = np.random.default_rng(seed)
    u = random.uniform(-1.7, 1.7, count)
    flag = 5.0 * (random.random(count) < 0.04)
    columns = u, u**2 - 1, u + random.normal(0, 0.1, count), flag, u < 0, u >= 0, 0 * u
    return np.float32(columns).T


FRESH = table(400, seed=2)


@pytest.fixture(scope="module")
def model():
    training = table(1024, seed=0)
    training[::10, NOISY] = np.nan
    splits = Rows.of(training), Rows.of(table(200, seed=1))
    return train_masked(ModelOptions(epochs=75), BLOCKS, GROUPS, *splits)


def hiding(x, *columns):
    return np.where(np.isin(np.arange(x.shape[1]), columns), np.float32("nan"), x)


def test_it_fills_a_curve_and_a_category_and_changes_nothing_else(model):
    filled = array(model.impute(hiding(FRESH, SQUARE, FLAG, LEFT, RIGHT, UNSEEN)))
    np.testing.assert_array_equal(filled[:, [U, NOISY]], FRESH[:, [U, NOISY]])
    assert abs(filled - FRESH)[:, SQUARE].mean() < 0.1  # A straight line makes 0.75.
    assert np.mean(filled[:, LEFT] == FRESH[:, LEFT]) > 0.96
    assert not filled[:, [FLAG, UNSEEN]].any()


def test_a_surprise_is_the_odds_that_the_cell_is_wrong():
    bins = Bins(np.eye(3, dtype="f4")[[0] * 750 + [1] * 250], [SIDE])
    right = np.float32([0.98, 0.0199, 0.0001])
    wrong = 0.9 * np.array([0.75, 0.25, 0]) + 0.1 / 3
    given_right = np.where(np.eye(3), 0.01, 1) * wrong
    if_wrong = right @ (given_right / given_right.sum(axis=1, keepdims=True))
    found = Surprise(bins).of(np.eye(3, dtype="f4"), np.tile(np.log(right), (3, 1, 1)))
    np.testing.assert_allclose(array(found)[:, 0], np.log1p(if_wrong / right), rtol=0.01)


@pytest.mark.parametrize(
    ("columns", "values"),
    [([SQUARE], [-0.9]), ([NOISY], [40]), ([LEFT, RIGHT], [1, 0]), ([RIGHT, UNSEEN], [0, 1])],
    ids=["a usual value", "a far value", "another category", "an unseen category"],
)
def test_a_wrong_cell_is_the_most_surprising(model, columns, values):
    spoilt = FRESH[FRESH[:, U] > 1.2]
    spoilt[:, columns] = values
    surprise, usual = (array(model.surprise(x)) for x in (spoilt, FRESH))
    assert np.mean(GROUPS[surprise.argmax(axis=1)] == GROUPS[columns[0]]) > 0.9
    assert np.median(surprise.max(axis=1)) > np.quantile(usual.max(axis=1), 0.98)


def test_a_rare_flag_is_far_less_surprising_than_a_broken_relation(model):
    flagged = FRESH[FRESH[:, FLAG] > 0]
    broken = flagged + 2 * (np.arange(7) == NOISY).astype("f4")
    flag, relation = (array(model.surprise(x)) for x in (flagged, broken))
    assert np.median(flag[:, FLAG]) < np.median(relation[:, NOISY]) - 1


def test_a_missing_cell_is_no_surprise(model):
    x = np.vstack([hiding(FRESH[:5], U, LEFT, RIGHT, UNSEEN), np.full((1, 7), np.nan, "f4")])
    surprise = array(model.surprise(x))
    assert np.isfinite(surprise).all()
    assert not surprise[np.isnan(x)].any()


def test_samples_keep_the_relations_and_each_follows_from_its_seed(model):
    samples = array(model.sample(np.arange(400)))
    assert min(ks_2samp(samples[:, c], FRESH[:, c]).pvalue for c in range(4)) > 1e-3
    assert np.median(abs(samples[:, SQUARE] - samples[:, U] ** 2 + 1)) < 0.2  # By chance, 0.9.
    assert np.mean(samples[:, LEFT] == (samples[:, U] < 0)) > 0.9
    assert set(samples[:, FLAG].round(4)) == {0, 5}
    np.testing.assert_allclose(array(model.sample(np.array([7, 3]))), samples[[7, 3]], atol=1e-3)


@pytest.mark.slow
def test_a_few_rows_are_not_memorised():
    """Independent categories, so that all there is to learn beyond their shares is the rows."""
    cells = np.random.default_rng(0).integers(0, 2, (1200, 12))
    x = np.eye(3, dtype="f4")[cells].reshape(len(cells), -1)
    splits = Rows.of(x[:160]), Rows.of(x[160:180])
    model = train_masked(ModelOptions(), [SIDE] * 12, np.arange(36) // 3, *splits)
    known = set(map(bytes, x[:160]))
    samples, fresh = (
        np.mean([bytes(row) in known for row in rows])
        for rows in (array(model.sample(np.arange(1000))), x[200:])
    )
    assert samples < fresh + 0.02


@pytest.mark.parametrize(
    ("blocks", "x"),
    [
        (numbers(1), normal(30, 1)),
        (numbers(2), np.float32([[0, np.nan]] * 3)),
        ([SIDE], FRESH[:30, LEFT:]),
        ([*numbers(2), TEXT], normal(30, 7)),
    ],
    ids=["one number", "constant and empty", "one category", "beside a text"],
)
def test_any_table_is_answered(blocks, x):
    model = MaskedAutoencoder(x, blocks, np.arange(x.shape[1]))
    cells = slice(model.bins.width)
    surprise = array(model.surprise(x))
    assert surprise.shape == x.shape
    assert np.isfinite(surprise).all()
    filled = array(model.impute(x * np.nan))
    assert np.isfinite(filled[:, cells]).all()
    assert model.can_sample == np.isfinite(filled).all() == (TEXT not in blocks)


@pytest.mark.parametrize(
    ("options", "blocks", "is_needed"),
    [
        ({"goal": "impute"}, BLOCKS, True),
        ({"goal": "generate"}, BLOCKS, True),
        ({"goal": "generate", "model": "adversarial"}, BLOCKS, False),
        ({"goal": "encode"}, BLOCKS, False),
        ({"goal": "impute"}, numbers(500), False),
        ({"goal": "generate"}, [TEXT], False),
    ],
)
def test_it_is_trained_only_where_the_goal_needs_it(options, blocks, is_needed):
    assert needs_masked(ModelOptions(**options), blocks) == is_needed


ON_JAX = """
import keras, numpy as np
from diabolo.models.cells import train_masked
from diabolo.models.rows import Rows
from diabolo.schemas.model_options import ModelOptions
from support.models import normal, numbers

assert keras.backend.backend() == "jax"
x = normal(300, 1)
x = np.hstack([x, abs(x)])
model = train_masked(ModelOptions(epochs=60), numbers(2), np.arange(2), Rows.of(x), Rows.of(x))
assert abs(model.impute(x * np.float32([1, np.nan])) - x)[:, 1].mean() < 0.2
assert np.isfinite(model.surprise(x)).all()
assert np.isfinite(model.sample(np.arange(3))).all()
"""


@pytest.mark.slow
def test_it_runs_on_jax():
    tests = Path(__file__).parents[2]
    environment = os.environ | {"KERAS_BACKEND": "jax", "PYTHONPATH": str(tests)}
    subprocess.run([sys.executable, "-c", ON_JAX], env=environment, check=True)
