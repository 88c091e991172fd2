import numpy as np
import pytest
from scipy import integrate, special, stats

from diabolo.models.backends import backend
from diabolo.models.core.noise import Noise
from diabolo.models.core.tensors import binary
from diabolo.models.likelihood import log_likelihood
from support.models import array, normal, scrambled, step_of

X = normal(8, 6)


def test_the_kl_term_equals_its_integral_and_warms_up():
    model = scrambled(X, model="variational", code_size=2, body={"hidden": [4]})
    step = step_of(model, X)
    spreads = np.exp(array(model.code.log_variance(step.raw)) / 2)
    posterior = stats.norm(array(step.code), spreads)
    h = posterior.ppf(np.linspace(0, 1, 4001)[1:-1, None, None])
    expected = (posterior.logpdf(h) - stats.norm.logpdf(h)).mean(axis=0).sum(axis=1).mean()
    divergence = model.penalties["kl"]
    assert float(divergence.value(step)) == pytest.approx(expected, rel=0.01)
    assert float(divergence.value(step._replace(progress=0.05))) == pytest.approx(
        expected / 2, 0.01
    )


def test_training_draws_from_the_posterior_and_encode_gives_its_mean():
    model = scrambled(X, model="variational", code_size=2, body={"hidden": [4]})
    step = step_of(model, np.tile(X[:1], (4000, 1)))
    spread = np.exp(array(model.code.log_variance(step.raw))[0] / 2)
    offsets = (array(step.drawn) - array(model.encode(X[:1]))) / spread
    assert stats.kstest(offsets.ravel(), "norm").pvalue > 0.01


def test_importance_sampling_reaches_the_integral():
    model = scrambled(X, model="variational", code_size=1, body={"hidden": [4]})
    model.code.first_log_variance.assign([1.0])
    h = np.linspace(-8, 8, 2001, dtype=np.float32)
    means, spread = (
        array(model.decode(h[:, None])),
        np.sqrt(array(model.reconstruction_loss.variance())),
    )
    joint = stats.norm.pdf(X[:2, None], means, spread).prod(axis=2) * stats.norm.pdf(h)
    expected = np.log(integrate.trapezoid(joint, h))
    np.testing.assert_allclose(log_likelihood(model, X[:2], 5000), expected, atol=0.1)


def test_a_bit_is_exact_and_passes_a_gradient():
    x = np.array([[-2, 0, 0.5]], np.float32)
    x = step_of(scrambled(X), X).raw[:1, :1] * 0 + x
    np.testing.assert_array_equal(array(binary(x)), [[0, 0, 1]])
    assert (array(backend.vjp(binary, x, x * 0 + 1)) > 0).all()


@pytest.mark.parametrize(
    ("prior", "reference"),
    [("gaussian", stats.norm()), ("uniform", stats.uniform(-(3**0.5), 2 * 3**0.5))],
)
def test_a_prior_has_its_distribution(prior, reference):
    model = scrambled(X, code={"kind": "adversarial", "prior": prior}, code_size=2)
    draws = array(model.code.prior(Noise.of_seeds(np.arange(2000))))
    assert stats.kstest(draws.ravel(), reference.cdf).pvalue > 0.01


def test_a_mixtures_components_lie_on_a_ring():
    model = scrambled(X, model="adversarial-mixture", code={"components": 4}, code_size=2)
    draws = array(model.code.prior(Noise.of_seeds(np.arange(2000))))
    quarters = np.round(np.arctan2(*draws.T) / (np.pi / 2)).astype(int) % 4
    assert np.bincount(quarters).min() > 450
    assert np.linalg.norm(draws, axis=1).mean() == pytest.approx(2**0.5, abs=0.05)


def test_each_player_learns_only_from_its_own_loss():
    model = scrambled(X, model="adversarial", code_size=2, body={"hidden": [4]})
    adversary = model.penalties["adversary"]
    last = adversary.discriminator[-1].encoder_bias

    def logits(code):
        for layer in adversary.discriminator:
            code = layer.encode(code)
        return array(code)

    step = step_of(model, X)
    component = step.noise.choice(10)
    real, fake = logits(model.code.prior_of(component, step.noise)), logits(step.code)
    value, (slope,) = backend.gradients(
        lambda: adversary.value(step_of(model, X)), [last], model.variables
    )
    assert float(value) == pytest.approx(-special.log_expit(fake).mean(), rel=1e-5)
    assert array(slope)[0] == pytest.approx(
        (special.expit(fake) - special.expit(-real)).mean(), 1e-4
    )
