"""The cases of `speed/training.py`. Each side is compiled first, and the sides take turns."""

import math
import time
import timeit
from functools import partial
from itertools import pairwise
from unittest.mock import patch

import keras
import numpy as np
import pandas as pd
from keras import ops

from diabolo.models.bodies.lstm import Unrolled
from diabolo.schemas.blocks import Block

from .harness import PEER_PYTHON, Row
from .mnist import mnist_files, pixels
from .training_rate import (
    BATCH,
    DEEP,
    PIXELS,
    SHALLOW,
    dense,
    name_of,
    rate_of,
    started,
    torch_rate,
)

SECONDS, ROUNDS = 1, 5
SQUARE = 2048

row = partial(Row, more_is_better=True)


def cases(data, scratch):
    images = pixels(mnist_files(data)[0]).reshape(-1, 784) / np.float32(255)
    yield from shallow(images, scratch)
    yield from deep(images, scratch)
    yield convolutional(images)
    yield from lstm(pd.read_csv(data / "sequences/ecg5000.csv.gz").iloc[:, :-1].to_numpy("float32"))


def shallow(x, scratch):
    name = f"training {name_of(SHALLOW)}"
    runs = [started(x, PIXELS, **dense(SHALLOW) | {"pretraining": p}) for p in ("none", "pca")]
    plain = keras.Sequential([keras.Input((784,)), *map(keras.layers.Dense, SHALLOW[::-1])])
    plain.compile("adam", "mse")
    ours, beside_pca, fit, loop = in_turns(
        *map(our_timer, runs), fit_timer(plain, BATCH, x, x), torch_timer(x, SHALLOW, scratch)
    )
    yield row(name, "rows/s", ours, {"Keras fit": fit})
    yield row(name, "rows/s", ours, {"PyTorch loop": loop})
    yield row(f"{name}, with PCA's path beside it", "rows/s", beside_pca, {})


def deep(x, scratch):
    name = f"training {name_of(DEEP)}"
    ours, limit, products, loop = in_turns(
        our_timer(started(x, PIXELS, **dense(DEEP))),
        product_rate,
        products_alone,
        torch_timer(x[:10_000], DEEP, scratch),
    )
    # A weight takes part in three products, but the rows themselves need no gradient.
    weights = 2 * sum(map(math.prod, pairwise(DEEP)))
    per_row = 2 * (3 * weights - DEEP[0] * DEEP[1])
    yield row(name, "GFLOP/s", ours * per_row / 1e9, {"NumPy's matrix product": limit / 1e9})
    yield row(name, "rows/s", ours, {"a step's products alone, in NumPy": products})
    yield row(name, "rows/s", ours, {"PyTorch loop": loop})


def convolutional(x):
    run, same = (started(x, PIXELS, model="conv", code_size=30) for _ in range(2))
    ours, fit = in_turns(our_timer(run), same_under_fit(same, x))
    return row("training conv, MNIST", "rows/s", ours, {"Keras fit": fit})


def lstm(x):
    blocks = [Block(name="x", kind="sequence", shape=(x.shape[1], 1))]
    run, stock, unrolled = (started(x, blocks, model="lstm", code_size=10) for _ in range(3))
    with patch.object(Unrolled, "over", by_keras):
        stock_timer = same_under_fit(stock, x)
    ours, *fits = in_turns(our_timer(run), stock_timer, same_under_fit(unrolled, x))
    for cells, fit in zip(("Keras's LSTM layers", "our unrolled cells"), fits, strict=True):
        yield row("training LSTM, ECG5000", "rows/s", ours, {f"Keras fit, {cells}": fit})


def by_keras(layer, varying, steady=None):
    """The same weights and arithmetic, through the stock layer's own call."""
    if steady is None:
        return layer(varying)
    repeated = ops.tile(steady[:, None], (1, varying.shape[1], 1))
    return layer(ops.concatenate([repeated, varying], axis=2))


def in_turns(*timers):
    return np.median([[timer() for timer in timers] for _ in range(ROUNDS)], axis=0).tolist()


def our_timer(run):
    return partial(rate_of, run, SECONDS)


def torch_timer(x, sizes, scratch):
    return partial(torch_rate, PEER_PYTHON, x, sizes, "cpu", SECONDS, scratch)


def same_under_fit(run, x):
    run.objective.compile("adam")
    return fit_timer(run.objective, run.plan.batch_size, x)


def fit_timer(model, batch, *arrays):
    """One epoch of whole batches. The time that `fit` takes to set up is left out."""

    def timer(steps):
        times = []
        clock = keras.callbacks.LambdaCallback(
            on_epoch_begin=lambda *_: times.append(time.perf_counter()),
            on_epoch_end=lambda *_: times.append(time.perf_counter()),
        )
        rows = np.arange(steps * batch) % len(arrays[0])
        model.fit(
            *(array[rows] for array in arrays), batch_size=batch, verbose=0, callbacks=[clock]
        )
        return steps * batch / (times[1] - times[0])

    timer(2)
    return partial(timer, math.ceil(SECONDS * timer(10) / batch))


def product_rate():
    """Operations a second in large float32 products, on all cores: the best of a few."""
    square = np.ones((SQUARE, SQUARE), np.float32)
    return 2 * SQUARE**3 / least_seconds(lambda: square @ square)


def products_alone():
    """Rows a second, were a step of the deep network nothing but its products."""
    layers = [
        [np.ones(shape, np.float32) for shape in ((BATCH, below), (below, above), (BATCH, above))]
        for below, above in pairwise((*DEEP, *DEEP[-2::-1]))
    ]

    def step():
        for number, (x, weights, slopes) in enumerate(layers):
            _ = x @ weights, x.T @ slopes, slopes @ weights.T if number else None

    return BATCH / least_seconds(step)


def least_seconds(work):
    seconds = min(timeit.repeat(work, number=1, repeat=4))
    time.sleep(0.5)  # BLAS's threads spin for a while after their work.
    return seconds
