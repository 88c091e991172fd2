"""The autoencoder as a network, and as an ordinary Keras model."""

import os
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest

from diabolo.models import build_for
from diabolo.schemas.blocks import Block
from diabolo.schemas.errors import InputError
from support.models import (
    MIXED,
    array,
    curved,
    mixed_rows,
    normal,
    pca_error,
    run,
    scrambled,
    squared_error,
    step_of,
)

X = curved(200, 8)


@pytest.mark.parametrize("body", [{}, {"tied": True}, {"kind": "randnet"}], ids=str)
def test_a_new_model_is_pca(body):
    model = build_for(X, code_size=3, body=body)
    assert squared_error(model, X) == pytest.approx(pca_error(X, X, 3), rel=1e-4)


def test_layers_take_their_own_activations_and_tied_ones_their_transposes():
    body = {"hidden": [5, 4], "activation": "relu,tanh,linear,sigmoid", "tied": True}
    model = scrambled(X, code_size=2, body=body, code={"activation": "tanh"}, pretraining="none")
    (w0, b0, c0), (w1, b1, c1), (w2, b2, c2) = (layer.get_weights() for layer in model.body.trunk)
    code = np.tanh(np.tanh(np.maximum(X @ w0 + b0, 0) @ w1 + b1) @ w2 + b2)
    hidden = (code @ w2.T + c2) @ w1.T + c1
    np.testing.assert_allclose(array(model.encode(X)), code, atol=1e-5)
    np.testing.assert_allclose(
        array(model.decode(code)), 1 / (1 + np.exp(-hidden)) @ w0.T + c0, atol=1e-5
    )


def test_only_training_corrupts():
    model = scrambled(X, model="denoising")
    code = array(model.encode(X))
    np.testing.assert_array_equal(array(model.encode(X)), code)
    assert np.abs(array(step_of(model, X).code) - code).mean() > 0.05


def test_missing_cells_come_back_and_categories_are_probabilities():
    x, labels = mixed_rows()
    rebuilt = array(scrambled(x, labels, MIXED, body={"hidden": [4]}).reconstruct(x))
    assert np.isfinite(rebuilt).all()
    np.testing.assert_allclose(rebuilt[:, 3:6].sum(axis=1), 1, atol=1e-5)


def test_no_variable_is_square_in_the_columns():
    model = build_for(normal(40, 5) @ normal(5, 19_743))
    assert max(np.prod(variable.shape) for variable in model.variables) <= 128 * 19_743


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"code_size": 8}, "could simply copy"),
        ({"model": "conv"}, "conv is for images"),
        ({"model": "lstm"}, "lstm is for sequences"),
        ({"body": {"activation": "rilu"}}, "no activation 'rilu'"),
        ({"body": {"hidden": [60_000, 60_000]}}, "the limit is"),
        ({"penalties": {"laplacian": {"graph": "labels"}}}, "--label"),
        ({"model": "adversarial-mixture", "code": {"by_label": True}}, "--label"),
        ({"plugins": "no_such_module"}, "no_such_module cannot be loaded"),
        ({"plugins": "json", "penalties": {"mine": {}}}, "no penalty 'mine'"),
    ],
)
def test_settings_that_do_not_fit_the_data_are_refused(options, reason):
    with pytest.raises(InputError, match=reason):
        build_for(X, **options)


def test_an_overcomplete_code_is_held_against_half_the_rank():
    assert run(X, model="denoising", code_size=20, epochs=1).summary.pca_components == 4


def test_a_predictor_learns_the_steps_that_follow():
    phases = np.random.default_rng(0).uniform(0, 7, (300, 1))
    waves = np.sin(phases + 0.5 * np.arange(10)).astype(np.float32)
    blocks = [Block(name="x", kind="sequence", shape=(8, 1))]
    body = {"future": 2, "units": 16}
    model = run(waves[:, :8], None, blocks, model="lstm", body=body, epochs=40).autoencoder
    shorter = np.where(np.arange(8) < 6, waves[:, :8], np.nan).astype(np.float32)
    for seen, following in [(shorter, waves[:, 6:8]), (waves[:, :8], waves[:, 8:])]:
        assert np.square(array(model.future(seen))[..., 0] - following).mean() < 0.05


def test_keras_fits_saves_and_loads_it(tmp_path):
    model = build_for(X, model="contractive,denoising", code_size=2)
    model.compile(keras.optimizers.Adam(0.01))
    model.fit(X, epochs=30, batch_size=50, verbose=0)
    assert squared_error(model, X) < 0.7 * pca_error(X, X, 2)
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_allclose(loaded.predict(X, verbose=0), array(model.reconstruct(X)), atol=1e-4)


ON_JAX = """
import sys, keras, numpy as np
from pathlib import Path
from diabolo.models import Autoencoder
from support.models import array, curved, pca_error, run, squared_error

assert keras.backend.backend() == "jax"
folder, x = Path(sys.argv[1]), curved(200, 8)
model = keras.saving.load_model(folder / "tied.keras")
np.testing.assert_allclose(array(model.reconstruct(x)), np.load(folder / "tied.npy"), atol=1e-4)
before = model.body.trunk[0].encoder_kernel.numpy()
model.compile("adam")
model.fit(x, batch_size=100, verbose=0)
layer = model.body.trunk[0]
assert not np.array_equal(layer.encoder_kernel.numpy(), before)
np.testing.assert_array_equal(array(layer.decoder_matrix()), layer.encoder_kernel.numpy().T)
model.save(folder / "again.keras")

trained = run(x, model="contractive,denoising", code_size=2, epochs=100)
assert squared_error(trained.autoencoder, x) < 0.7 * pca_error(x, x, 2)
"""


@pytest.mark.slow
def test_a_tied_variational_model_loads_and_trains_in_a_new_process_on_jax(tmp_path):
    model = scrambled(X, model="variational", body={"tied": True, "hidden": [4]})
    model.save(tmp_path / "tied.keras")
    np.save(tmp_path / "tied.npy", array(model.reconstruct(X)))
    environment = os.environ | {
        "KERAS_BACKEND": "jax",
        "PYTHONPATH": str(Path(__file__).parents[1]),
    }
    subprocess.run([sys.executable, "-c", ON_JAX, tmp_path], env=environment, check=True)
    assert keras.saving.load_model(tmp_path / "again.keras").recipe == model.recipe


def test_the_default_code_counts_a_category_as_one_column():
    x = np.eye(10, dtype=np.float32)[np.random.default_rng(0).integers(10, size=(200, 6))]
    blocks = [Block(name="c", kind="category", shape=(10,))] * 6
    assert build_for(x.reshape(200, 60), blocks=blocks).code.size == 3
