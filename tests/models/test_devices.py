import json

import numpy as np
import pytest
import tensorflow as tf
from keras import ops

from diabolo.models.backends import Devices
from diabolo.models.core.noise import Noise
from diabolo.models.core.replica import as_replica, in_precision
from diabolo.schemas.errors import InputError
from support.models import array, curved, normal, pca_error, run, squared_error

X = curved(500)


@pytest.mark.parametrize("device", ["gpu", "tpu"])
def test_an_absent_device_is_refused(device):
    if tf.config.list_physical_devices(device.upper()):
        pytest.skip("this machine has one")
    with pytest.raises(InputError, match=f"finds no {device.upper()}"):
        run(X, device=device)


def test_only_the_chief_trains_a_model_of_its_own(monkeypatch):
    cluster = {"worker": ["127.0.0.1:1", "127.0.0.1:2"]}
    monkeypatch.setenv("TF_CONFIG", json.dumps({"cluster": cluster, "task": {"index": 1}}))
    with pytest.raises(InputError, match="not the chief"):
        run(X)


def test_replicas_draw_the_noise_of_their_own_rows_of_the_batch():
    def drawn(replica, rows):
        with as_replica(replica, Devices(), xla=False):
            return array(Noise.of_step(0, ops.ones(()), ops.zeros((rows, 1))).normal(3))

    np.testing.assert_array_equal(np.concatenate([drawn(0, 4), drawn(1, 4)]), drawn(0, 8))
    assert len(np.unique(drawn(0, 8))) == 24


def test_a_product_is_rounded_to_bfloat16_only_in_a_mixed_step():
    x, kernel = normal(5, 4), normal(4, 3, seed=1)
    with as_replica(0, Devices(mixed=True), xla=False):
        mixed = array(in_precision(ops.matmul, x, kernel))
    assert mixed.dtype == np.float32
    assert not (mixed.view(np.uint32) & 0xFFFF).any()
    np.testing.assert_allclose(mixed, x @ kernel, atol=0.05)
    np.testing.assert_allclose(array(in_precision(ops.matmul, x, kernel)), x @ kernel, atol=1e-5)


def test_mixed_precision_trains_a_float32_model_as_far():
    options = {"epochs": 60, "body": {"hidden": [16]}}
    mixed, plain = (run(X, precision=p, **options).autoencoder for p in ("mixed", "float32"))
    assert {variable.dtype for variable in mixed.trainable_variables} == {"float32"}
    assert squared_error(mixed, X) != squared_error(plain, X)
    assert squared_error(mixed, X) == pytest.approx(squared_error(plain, X), rel=0.1)
    assert squared_error(mixed, X) < 0.7 * pca_error(X, X, 2)


def test_layers_pretrain_for_a_model_whose_penalty_takes_partners():
    history = run(X, model="stacked,laplacian", epochs=1, body={"hidden": [4]}).history
    assert history[0]["laplacian"] > 0
