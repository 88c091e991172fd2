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
    products = products_of_a_step()
    ours, limit, alone, loop = in_turns(
        our_timer(started(x, PIXELS, **dense(DEEP))),
        partial(product_rate, [(SQUARE, SQUARE, SQUARE)]),
        partial(product_rate, products),
        torch_timer(x[:10_000], DEEP, scratch),
    )
    reached = ours / BATCH * operations(products)
    for peer, rate in {"large products": limit, "a step's products alone": alone}.items():
        yield row(name, "GFLOP/s", reached / 1e9, {peer: rate / 1e9})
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


def products_of_a_step():
    """(rows, inner, columns) of each. The first layer's input needs no gradient."""
    layers = list(pairwise((*DEEP, *DEEP[-2::-1])))
    return [
        *((BATCH, below, above) for below, above in layers),
        *((below, BATCH, above) for below, above in layers),
        *((BATCH, above, below) for below, above in layers[1:]),
    ]


def operations(products):
    return 2 * sum(map(math.prod, products))


def product_rate(products):
    """Float32 operations a second on all cores, in the faster of NumPy and the backend.

    Either may be built, or set, to use only some of a processor's instructions.
    """

    def least_seconds(ones):
        pairs = [(ones((m, k), "float32"), ones((k, n), "float32")) for m, k, n in products]
        seconds = min(timeit.repeat(lambda: [a @ b for a, b in pairs], number=1, repeat=4))
        time.sleep(0.5)  # BLAS's threads spin for a while after their work.
        return seconds

    return operations(products) / min(map(least_seconds, (np.ones, ops.ones)))
