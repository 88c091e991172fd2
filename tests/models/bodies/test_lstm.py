import numpy as np
import pytest
import tensorflow as tf
from keras import ops

from diabolo.models.bodies.lstm import Lstm, Unrolled
from diabolo.schemas.blocks import Block
from diabolo.schemas.slots.settings import BodySettings


def noise(*shape):
    return ops.convert_to_tensor(np.random.default_rng(0).normal(size=shape), "float32")


def lstm_for(steps, **settings):
    block = Block(name="series", kind="sequence", shape=(steps, 2))
    return Lstm(block, BodySettings(units=8, **settings))


@pytest.mark.parametrize("steps", [1, 7, 41])
def test_whatever_lies_in_the_padding_changes_nothing(steps):
    lstm, x = lstm_for(steps), noise(steps + 1, steps, 2)
    length = np.arange(steps + 1)
    padding = (np.arange(steps) >= length[:, None])[..., None]
    features = lstm.stem(ops.where(padding, 0, x), length)
    np.testing.assert_array_equal(lstm.stem(x, length), features)
    rebuilt = lstm.head(features, length)
    assert rebuilt.shape == x.shape
    assert np.isfinite(rebuilt).all()


def test_true_zeros_are_not_padding():
    features = lstm_for(40).stem(ops.zeros((40, 40, 2)), np.arange(1, 41))
    assert len(np.unique(features, axis=0)) == 40


def test_the_decoder_begins_with_the_last_step():
    lstm, features, length = lstm_for(7), noise(1, 16), np.array([5])
    before = lstm.head(features, length)
    memory = lstm.rebuilder.lstm.cell.recurrent_kernel
    memory.assign(2 * memory)
    changed = np.any(lstm.head(features, length) != before, axis=2)
    assert changed[0, :5].tolist() == [True, True, True, True, False]


def test_the_future_has_the_steps_asked_for():
    lstm = lstm_for(7, future=25)
    for_any_rows = tf.function(lambda x: lstm.future(x), [tf.TensorSpec((None, 16))])
    assert for_any_rows(noise(3, 16)).shape == (3, 25, 2)


def test_unrolled_it_is_keras_own_lstm():
    lstm, steady, varying = Unrolled(5, 8), noise(3, 2), noise(3, 7, 3)
    whole = ops.concatenate([ops.tile(steady[:, None], (1, 7, 1)), varying], axis=2)
    np.testing.assert_allclose(lstm.over(whole), lstm(whole), atol=1e-6)
    np.testing.assert_allclose(lstm.over(varying, steady), lstm(whole), atol=1e-6)
