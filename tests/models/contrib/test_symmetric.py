import numpy as np
import pytest

from benchmarks.support.made_up import ring, shares_of_the_ring
from diabolo.models.backends import backend
from support.models import array, normal, run, scrambled, squared_error, step_of


def test_one_term_trains_the_encoder_the_decoder_and_the_discriminator():
    x = normal(16, 5)
    model = scrambled(x, model="symmetric,basic", code_size=2)
    symmetry, layer = model.penalties["symmetry"], model.body.trunk[0]
    weights = [layer.encoder_kernel, layer.decoder_kernel, symmetry.discriminator[0].encoder_kernel]
    _, slopes = backend.gradients(
        lambda: symmetry.value(step_of(model, x)), weights, model.variables
    )
    assert all(array(slope).any() for slope in slopes)


@pytest.mark.slow
def test_its_samples_cover_a_ring_of_eight_gaussians_and_it_reconstructs():
    x = ring(3000)
    model = run(x[500:], model="symmetric", code_size=2, epochs=200).autoencoder
    shares = shares_of_the_ring(array(model.sample(np.arange(4000))))
    # A Gaussian with the ring's own variance would put 0.4 % on each.
    assert shares.min() > 0.015
    assert shares.sum() > 0.3
    assert squared_error(model, x[:500]) < 0.02
