import numpy as np
import pytest
from scipy.special import expit

from diabolo.models import build_for
from diabolo.models.backends import backend
from diabolo.models.core.noise import Noise
from diabolo.models.training.pretraining import layers_to_pretrain
from support.models import DIGITS, array, digits, run, scrambled

X = digits()[0][:600]
BODY = {"hidden": [32, 16]}


def test_a_layer_corrupts_its_own_input_and_sees_clean_codes_from_below():
    model = scrambled(X, None, DIGITS, model="stacked,denoising", body=BODY, code_size=4)
    bottom, middle, _ = model.body.trunk
    clean = array(bottom.encode(X))
    noisy = clean + 0.3 * array(Noise.of_step(0, model.steps, X).normal(32))
    expected = np.square(array(middle.decode(middle.encode(noisy))) - clean).sum(axis=1).mean()
    layer = list(layers_to_pretrain(model))[1]
    assert array(layer.terms(model.batch_of(X)))[0] == pytest.approx(expected, rel=1e-4)
    assert layer.trainable_variables == middle.trainable_variables


def test_a_boltzmann_machines_gradient_is_contrastive_divergence():
    model = scrambled(X, None, DIGITS, model="rbm", body=BODY, code_size=4)
    machine = next(layers_to_pretrain(model))
    stage = machine.layer
    w, b, c = (
        variable.numpy()
        for variable in (stage.encoder_kernel, stage.encoder_bias, stage.decoder_bias)
    )
    hidden = expit(X @ w + b)
    made = expit((array(Noise.of_step(0, model.steps, X).uniform(32)) < hidden) @ w.T + c)
    rule = (X.T @ hidden - made.T @ expit(made @ w + b)) / len(X)
    _, (slope,) = backend.gradients(
        lambda: machine.terms(model.batch_of(X)), [stage.encoder_kernel], model.variables
    )
    np.testing.assert_allclose(-array(slope), rule, atol=2e-3)


def test_unrolling_gives_the_decoder_the_transposes():
    model = build_for(X, None, DIGITS, model="rbm", body=BODY, loss="cross_entropy")
    for machine in layers_to_pretrain(model):
        machine.unroll()
    for layer in model.body.trunk:
        np.testing.assert_array_equal(layer.decoder_kernel.numpy(), layer.encoder_kernel.numpy().T)


def test_pretraining_gives_a_deep_sigmoid_network_a_head_start():
    options = {"body": {"hidden": [64, 64], "activation": "sigmoid"}, "epochs": 100, "code_size": 8}
    cold, stacked, rbm = (
        run(X, None, DIGITS, pretraining=method, **options).history[3]["validation"]
        for method in ("none", "stacked", "rbm")
    )
    assert max(stacked, rbm) < 0.9 * cold
