import keras
import numpy as np
import pytest

from diabolo.models.backends import backend


def normal(seed):
    return np.random.default_rng(seed).normal(size=(3, 2)).astype(np.float32)


@pytest.mark.parametrize("xla", [False, True])
def test_it_takes_the_steps_that_keras_does(xla):
    def trained(kind):
        weights = keras.Variable(normal(0))
        optimizer = kind(0.1, weight_decay=0.3, beta_2=0.99, epsilon=1e-10)
        optimizer.build([weights])
        state = [weights, *optimizer.variables]
        step = backend.compiled(lambda slope: optimizer.apply([slope], [weights]), state, xla)
        for seed in range(1, 6):
            step(normal(seed))
        return weights.numpy()

    np.testing.assert_allclose(trained(backend.AdamW), trained(keras.optimizers.AdamW), atol=1e-5)
