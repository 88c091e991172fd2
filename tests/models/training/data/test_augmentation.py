from collections import Counter
from itertools import product

import numpy as np
import pytest
from keras import ops
from scipy import ndimage

from diabolo.models.building import build_for
from diabolo.models.core.noise import Noise
from diabolo.models.training.data.augmentation import RandomShift, shifted
from diabolo.models.training.plan import Plan
from diabolo.schemas.blocks import Block
from diabolo.schemas.model_options import ModelOptions
from support.models import array, normal, numbers

PICTURE = Block(name="picture", kind="image", shape=(13, 14, 2))
PICTURES = np.random.default_rng(0).random((40, PICTURE.width), np.float32)


def test_each_image_moves_as_scipy_moves_it_and_other_cells_stay():
    x = normal(300, 3 + PICTURE.width)
    noise = Noise.of_seeds(np.arange(len(x)))
    moved = array(shifted(ops.convert_to_tensor(x), [*numbers(3), PICTURE], 1, noise))
    np.testing.assert_array_equal(moved[:, :3], x[:, :3])

    before, after = (rows[:, 3:].reshape(-1, *PICTURE.shape) for rows in (x, moved))
    counts = Counter()
    for offset in product((-1, 0, 1), repeat=2):
        expected = ndimage.shift(before, (0, *offset, 0), order=0, mode="nearest")
        counts[offset] = (after == expected).all(axis=(1, 2, 3)).sum()
    assert counts.total() == len(x)
    assert min(counts.values()) > 15


def test_each_step_has_other_shifts():
    model = build_for(PICTURES, blocks=[PICTURE], code_size=3)
    objective, batch = RandomShift(model, 2), model.batch_of(PICTURES)
    model.planned_steps.assign(np.inf)  # The body never joins in, so nothing else changes.
    first = array(objective.terms(batch))
    assert array(objective.terms(batch)) == first
    model.steps.assign_add(1)
    assert array(objective.terms(batch)) != first


@pytest.mark.parametrize(
    ("settings", "shift"),
    [
        ({}, 1),
        ({"goal": "denoise"}, 1),
        ({"epochs": 5}, 0),
        ({"shift": 0}, 0),
        ({"goal": "detect"}, 0),
        ({"goal": "generate"}, 0),
        ({"goal": "generate", "shift": 3}, 3),
    ],
    ids=str,
)
def test_images_are_moved_by_default_only_in_a_long_run_that_rebuilds_them(settings, shift):
    model = build_for(PICTURES, blocks=[PICTURE], code_size=3, **settings)
    assert Plan.of(ModelOptions(**settings), model, len(PICTURES)).shift == shift
