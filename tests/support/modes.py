"""Checks that a plugin's layers train in training mode and answer in the other, on any backend."""

from dataclasses import replace
from pathlib import Path

import keras
import numpy as np

from diabolo.models import build_for
from diabolo.models.backends.devices import devices_for
from diabolo.models.baselines import fit_pca
from diabolo.models.building import build
from diabolo.models.rows import Rows
from diabolo.models.training.data.batch_sampler import BatchSampler
from diabolo.models.training.plan import Plan
from diabolo.models.training.step_runners import step_runner_for
from diabolo.schemas.model_options import ModelOptions
from support.models import array, curved, numbers

X = curved(256)
OPTIONS = {
    "plugins": str(Path(__file__).with_name("plugin.py")),
    "body": "normalised",
    "model": "contractive",
    "penalties": {"dropped": 1},
    "code_size": 2,
}


def variances(model):
    """Of the encoder's, the decoder's and the penalty's BatchNormalization."""
    found = [v.numpy() for v in model.variables if v.name == "moving_variance"]
    assert len(found) == 3
    return found


def assert_learnt_and_steady(model):
    assert all((variance != 1).all() for variance in variances(model))
    before = [variable.numpy() for variable in model.variables]
    rebuilt = array(model.reconstruct(X))
    np.testing.assert_allclose(array(model.reconstruct(X[:1])), rebuilt[:1], atol=1e-5)
    assert array(model.terms(model.batch_of(X), training=False))[-1] == 0
    for variable, value in zip(model.variables, before, strict=True):
        np.testing.assert_array_equal(variable.numpy(), value)


def in_the_loop(xla=False, **settings):
    options, rows = ModelOptions(**OPTIONS, **settings), Rows.of(X)
    devices, pca = devices_for("cpu"), fit_pca(rows, 4)
    model = build(options, numbers(4), rows, pca)[0]
    assert all((variance == 1).all() for variance in variances(model))
    plan = replace(Plan.of(options, model, rows.count, devices), xla=xla)
    descent, feed = step_runner_for(model, plan), BatchSampler(rows, plan.batch_size, (), pca, 0)
    shares = [descent.run(feed.take(1), plan.rates(step, 1))[-1] for step in range(4)]
    np.testing.assert_allclose(shares, 0.5, atol=0.15)
    assert len(set(shares)) > 1, "each step must drop other cells"
    assert_learnt_and_steady(model)


def under_fit():
    model = build_for(X, **OPTIONS)
    model.penalties["dropped"].weight.assign(1000)
    model.compile("adam")
    history = model.fit(X, X, validation_data=(X, X), verbose=0).history
    assert history["loss"][0] > 400 > 100 > history["val_loss"][0]
    assert_learnt_and_steady(model)
    np.testing.assert_allclose(model.predict(X, verbose=0), array(model.reconstruct(X)), atol=1e-4)


if __name__ == "__main__":
    in_the_loop()
    under_fit()
    print(keras.backend.backend())
