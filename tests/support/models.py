"""Small data sets and short runs for the tests of the autoencoder."""

import numpy as np
from keras import ops
from sklearn.datasets import load_digits

from diabolo.models import build_for, train
from diabolo.models.baselines import fit_pca
from diabolo.models.rows import Rows
from diabolo.schemas.blocks import Block
from diabolo.schemas.model_options import ModelOptions

MIXED = [
    Block(name="numbers", kind="numbers", shape=(3,)),
    Block(name="colour", kind="category", shape=(3,)),
    Block(name="picture", kind="image", shape=(4, 3, 1)),
    Block(name="trace", kind="sequence", shape=(4, 2)),
    Block(name="note", kind="text", shape=(5,)),
]
DIGITS = [Block(name="x", kind="image", shape=(8, 8, 1))]


def numbers(width):
    return [Block(name="x", kind="numbers", shape=(width,))]


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def mixed_rows(count=24):
    """Every kind of block, with a missing number, a missing category and padding; and labels."""
    random = np.random.default_rng(0)
    words = random.random((count, 5)) ** 4
    x = np.hstack(
        [
            random.standard_normal((count, 3)),
            np.eye(3)[random.integers(3, size=count)],
            random.random((count, 12)),
            random.standard_normal((count, 8)),
            words / np.linalg.norm(words, axis=1, keepdims=True),
        ]
    ).astype(np.float32)
    x[0, 1] = x[1, 3:6] = x[::3, 22:26] = np.nan
    return x, (np.arange(count) % 2).astype(np.int32)


def curved(count, width=4, seed=0):
    """Standardised rows on a two-dimensional surface that no plane comes near."""
    u, v = np.random.default_rng(seed).uniform(-1, 1, (2, count))
    columns = [u, v, np.cos(3 * u), u * v, np.sin(3 * v), u**2 - v**2, np.sin(2 * u + v), v**3]
    x = np.stack(columns[:width], axis=1)
    return ((x - x.mean(axis=0)) / x.std(axis=0)).astype(np.float32)


def digits():
    x, labels = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(x))
    return (x[order] / 16).astype(np.float32), labels[order].astype(np.int32)


def run(x, labels=None, blocks=None, *, checkpoints=None, on_progress=None, **options):
    """Trains on all but the first fifth of the rows, which validate."""
    cut = len(x) // 5
    labels = np.full(len(x), -1, np.int32) if labels is None else labels
    training, validation = Rows.of(x[cut:], labels[cut:]), Rows.of(x[:cut], labels[:cut])
    blocks = blocks or numbers(x.shape[1])
    pca = fit_pca(training, 64)
    return train(
        ModelOptions(**options), blocks, training, validation, pca, checkpoints, on_progress
    )


def scrambled(x, labels=None, blocks=None, **options):
    """A model with random weights throughout, as if it were at the end of its training."""
    model = build_for(x, labels, blocks, **options)
    for number, variable in enumerate(model.trainable_variables):
        variable.assign(0.3 * normal(*variable.shape, seed=number))
    model.steps.assign(model.planned_steps)
    return model


def step_of(model, x, labels=None):
    return model.step(model.batch_of(x, labels))


def array(tensor):
    return np.asarray(ops.convert_to_numpy(tensor))


def squared_error(model, x, clean=None):
    misses = array(model.reconstruct(x)) - (x if clean is None else clean)
    return np.nansum(np.square(misses), axis=1).mean()


def pca_error(training, x, components):
    pca = fit_pca(Rows.of(training), components)
    return np.square(pca.decode(pca.encode(x)) - x).sum(axis=1).mean()
