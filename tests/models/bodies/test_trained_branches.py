"""The branches in whole models, trained with no settings but a size and at times a short length."""

import gzip

import numpy as np
import pandas as pd
import pytest

from diabolo.models import train
from diabolo.models.baselines import fit_pca
from diabolo.models.measures import squared_errors
from diabolo.models.rows import Rows
from diabolo.schemas.blocks import Block
from diabolo.schemas.model_options import ModelOptions


def fitted(x, kind, **options):
    """The presets chosen, and the error of the model and of PCA on a fifth of the rows."""
    blocks = [Block(name="x", kind=kind, shape=x.shape[1:])]
    x = np.random.default_rng(0).permutation(x.reshape(len(x), -1).astype(np.float32))
    test, validation, training = np.split(x, [len(x) // 5, 3 * len(x) // 10])
    pca = fit_pca(Rows.of(training), options["code_size"])
    model, summary, _ = train(
        ModelOptions(**options), blocks, Rows.of(training), Rows.of(validation), pca
    )
    rebuilt = np.asarray(model.reconstruct(test)), pca.decode(pca.encode(test))
    return summary.presets, *(squared_errors(test, rows).mean() for rows in rebuilt)


@pytest.mark.slow
def test_an_lstm_explains_nine_tenths_of_random_sines():
    amplitude, period, phase = (
        np.random.default_rng(0)
        .uniform([0.5, 8, 0], [2, 50, 2 * np.pi], (1000, 1, 3))
        .transpose(2, 0, 1)
    )
    x = amplitude * np.sin(2 * np.pi * np.arange(100) / period + phase)
    presets, error, _ = fitted(x[..., None], "sequence", code_size=8)
    assert presets == ("lstm",)
    assert error < 0.1 * x.var(axis=0).sum()


def test_an_lstm_beats_pca_on_japanese_vowels(shared_data):
    table = pd.read_csv(shared_data / "sequences" / "japanese_vowels.csv.gz")
    values = table.filter(regex=r"^c\d")
    x = np.full((640, 29, 12), np.nan)
    places = pd.factorize(table.sequence_id)[0], table.groupby("sequence_id").cumcount()
    x[places] = (values - values.mean()) / values.std()
    _, error, pca_error = fitted(x, "sequence", code_size=8, epochs=25)
    assert error < 0.9 * pca_error


def test_convolutions_beat_dense_layers_on_digits(shared_data):
    pixels = gzip.decompress((shared_data / "mnist" / "t10k-images-idx3-ubyte.gz").read_bytes())
    x = np.frombuffer(pixels, np.uint8, offset=16).reshape(-1, 28, 28, 1)[:4000] / 255
    options = {"code_size": 30, "epochs": 6, "batch_size": 32}
    presets, error, _ = fitted(x, "image", **options)
    assert presets == ("conv",)
    assert error < 0.9 * fitted(x, "image", model="deep", **options)[1]
