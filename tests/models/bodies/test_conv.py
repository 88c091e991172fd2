import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.signal import correlate

from diabolo.models.bodies.conv import Conv, Convolution, Level
from diabolo.schemas.blocks import Block
from diabolo.schemas.slots.settings import BodySettings


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def image(*shape):
    return Block(name="image", kind="image", shape=shape)


@pytest.mark.parametrize("filters", [None, (4,), (4, 4, 4, 4, 4, 4)])
@pytest.mark.parametrize("shape", [(23, 23, 1), (17, 31, 3), (1, 5, 2), (70, 45, 3)])
def test_an_image_comes_back_in_its_own_shape_at_any_depth(shape, filters):
    conv = Conv(image(*shape), BodySettings(filters=filters))
    for rows in (0, 2):
        features = conv.stem(noise(rows, *shape), None)
        assert features.shape == (rows, conv.features)
        assert conv.head(features, None).shape == (rows, *shape)


def test_a_convolution_is_scipys():
    convolution, x = Convolution(3, tied=False), noise(1, 5, 4, 3)
    padded = np.pad(x[0], [(1, 1), (1, 1), (0, 0)])
    expected = correlate(padded, convolution.encoder_kernel.numpy()[..., 1], mode="valid")
    np.testing.assert_allclose(convolution.encode(x)[0, ..., 1:2], expected, atol=1e-5)


def test_patches_are_a_strided_convolution():
    level, x = Level((8, 12, 3), 4, 5, BodySettings(activation=("linear",))), noise(2, 8, 12, 3)
    level.block[-1].encoder_kernel.assign(0 * level.block[-1].encoder_kernel)
    kernel = level.patches.encoder_kernel.numpy().reshape(4, 4, 3, 5)
    np.testing.assert_allclose(level.encode(x), keras.ops.conv(x, kernel, strides=4), atol=1e-5)


def test_a_tied_linear_decoder_is_the_encoders_transpose():
    conv = Conv(image(17, 31, 3), BodySettings(filters=(4, 6), tied=True, activation=("linear",)))
    x, features = tf.constant(noise(2, 17, 31, 3)), noise(2, conv.features)
    with tf.GradientTape() as tape:
        tape.watch(x)
        product = conv.stem(x, None) * features
    np.testing.assert_allclose(conv.head(features, None), tape.gradient(product, x), atol=1e-4)
    assert not any(variable.name == "decoder_kernel" for variable in conv.weights)


@pytest.mark.parametrize("tied", [False, True])
def test_a_neck_narrows_only_the_last_level_and_work_counts_every_product(tied):
    conv = Conv(image(17, 31, 3), BodySettings(filters=(4, 6), blocks=2, neck=2, tied=tied))
    assert [level.output_size for level in conv.levels] == [(5, 8, 4), (3, 4, 2)]
    assert conv.head(conv.stem(noise(2, 17, 31, 3), None), None).shape == (2, 17, 31, 3)
    first, second = 40 * 4 * (48 + 4 * 9 * 4), 12 * 6 * (16 + 4 * 9 * 6 + 2)
    assert conv.multiplications() == 2 * (first + second)
