import numpy as np
import pytest
from keras import ops
from scipy.special import softmax
from sklearn.svm import SVC

from diabolo.models import build_for
from diabolo.models.backends import backend
from diabolo.models.contrib.pixelgan import LEVELS
from diabolo.schemas.blocks import Block
from diabolo.schemas.errors import InputError
from support.models import DIGITS, array, digits, normal, run, scrambled

SHAPE = (5, 6, 2)
RANDOM = np.random.default_rng(0)


@pytest.fixture(scope="module")
def painter():
    blocks = [Block(name="x", kind="image", shape=SHAPE)]
    model = scrambled(RANDOM.random((20, 60)), blocks=blocks, model="pixelgan,basic", code_size=2)
    return model.body.painters[0]


def test_no_pixel_depends_on_itself_or_a_later_one(painter):
    """Row `i` of the batch takes the slope of all logits of pixel `i`, in a random direction."""
    image, guide = np.repeat(RANDOM.random((2, 1, *SHAPE), np.float32), 30, axis=1)
    directions = np.eye(30, dtype=np.float32).reshape(30, 5, 6, 1, 1) * normal(2, LEVELS)
    slopes = backend.vjp(
        lambda x: painter.logits(x, guide), *map(ops.convert_to_tensor, (image, directions))
    )
    depends = (array(slopes) != 0).any(axis=-1).reshape(30, 30)
    y, x = np.divmod(np.arange(30), 6)
    near = (np.abs(y[:, None] - y) <= 3) & (np.abs(x[:, None] - x) <= 3)
    np.testing.assert_array_equal(depends, np.tril(near, -1))


def test_it_draws_from_the_distribution_that_it_is_trained_on(painter):
    guide, chances = RANDOM.random((2, 3, *SHAPE), np.float32)
    image = array(painter.sample(guide, chances))
    cumulative = softmax(array(painter.logits(image, guide)), axis=-1).cumsum(axis=-1)
    levels = (cumulative[..., :-1] < chances[..., None]).sum(axis=-1)
    np.testing.assert_allclose(image * (LEVELS - 1), levels, atol=1e-4)
    assert len(np.unique(levels)) > 3


def test_data_without_images_is_refused():
    with pytest.raises(InputError, match="for images"):
        build_for(normal(20, 6), model="pixelgan")


@pytest.mark.slow
def test_it_draws_digits():
    x, labels = digits()
    model = run(x, blocks=DIGITS, model="pixelgan,basic", epochs=40).autoencoder
    drawn = array(model.sample(np.arange(300)))
    chances = SVC(probability=True, random_state=0).fit(x, labels).predict_proba(drawn)
    assert (chances.max(axis=1) > 0.7).mean() > 0.4
    assert np.bincount(chances.argmax(axis=1), minlength=10).min() > 5
    # A decoder of means would give few pixels that are quite blank.
    assert (drawn == 0).mean() == pytest.approx((x < 0.5 / (LEVELS - 1)).mean(), abs=0.05)
