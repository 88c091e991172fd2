"""A plugin's layers see `training=True` in training, and nowhere else."""

import subprocess
import sys

import pytest

from support import modes
from support.conformance import SEEDS, answers, serves_in_a_session
from support.devices import ENVIRONMENT
from support.models import array, run

ON_TWO_DEVICES = """
import tensorflow as tf
two = [tf.config.LogicalDeviceConfiguration()] * 2
tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], two)
from support import modes
assert modes.devices_for("cpu").replicas == 2
modes.in_the_loop()
"""


@pytest.mark.parametrize("settings", [{}, {"xla": True}, {"optimizer": "lbfgs"}], ids=str)
def test_in_the_compiled_loop(settings):
    modes.in_the_loop(**settings)


def test_under_fit():
    modes.under_fit()


def test_validation_and_the_export_are_in_inference_mode(tmp_path):
    model, _, history = run(modes.X, epochs=3, **modes.OPTIONS)
    assert history[-1]["dropped"] == pytest.approx(0.5, abs=0.1)
    modes.assert_learnt_and_steady(model)
    expected = answers(model, modes.X) | {"sample": array(model.sample(SEEDS))}
    serves_in_a_session(model, modes.X, expected, tmp_path)


@pytest.mark.slow
def test_on_jax():
    command, environment = [sys.executable, "-m", "support.modes"], {"KERAS_BACKEND": "jax"}
    assert subprocess.check_output(command, env=ENVIRONMENT | environment).split()[-1] == b"jax"


@pytest.mark.slow
def test_on_two_devices():
    subprocess.run([sys.executable, "-c", ON_TWO_DEVICES], env=ENVIRONMENT, check=True)
