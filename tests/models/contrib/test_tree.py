import numpy as np
import pytest
from scipy.special import expit

from support.models import DIGITS, array, digits, normal, pca_error, run, scrambled, squared_error


@pytest.fixture(scope="module")
def body():
    return scrambled(normal(40, 5), model="tree", body={"depth": 3}, code_size=2).body


def test_each_rows_leaf_weights_sum_to_one(body):
    for tree, inputs in [(body.encoder, 5), (body.decoder, 2)]:
        weights = array(
            tree.leaf_weights(normal(30, inputs) * np.logspace(-2, 4, 30, dtype="f")[:, None])
        )
        assert weights.shape == (30, 8)
        assert (weights >= 0).all()
        np.testing.assert_allclose(weights.sum(axis=1), 1, atol=1e-6)


def test_a_node_answers_with_the_gated_mean_of_its_children(body):
    x, tree = normal(7, 5), body.encoder
    gates = expit(x @ array(tree.gate_kernel) + array(tree.gate_bias))

    def answer(level, place):
        if level == 3:
            return array(tree.leaves)[place]
        gate = gates[:, [2**level - 1 + place]]
        return gate * answer(level + 1, place) + (1 - gate) * answer(level + 1, place + 2**level)

    np.testing.assert_allclose(array(tree.apply(x)), answer(0, 0), atol=1e-5)


@pytest.mark.slow
def test_it_beats_pca_on_digits_with_a_code_of_two():
    x, _ = digits()
    model = run(x[300:], blocks=DIGITS, model="tree", code_size=2, epochs=40).autoencoder
    assert squared_error(model, x[:300]) < 0.8 * pca_error(x[300:], x[:300], 2)
