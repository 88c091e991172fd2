"""The test error that a device's default model reaches, beside a CPU's default model and PCA."""

import math
import time
from typing import NamedTuple

import numpy as np
from PIL import Image

from diabolo.models import train
from diabolo.models.baselines import fit_pca
from diabolo.models.building import build
from diabolo.models.rows import Rows
from diabolo.models.training.plan import Plan
from diabolo.schemas.blocks import Block
from diabolo.schemas.model_options import ModelOptions

from .harness import Row
from .mnist import mnist_files, pixels

PATCH = 32


class Case(NamedTuple):
    """Scaled examples, [rows, *shape], of one kind of block."""

    kind: str
    training: np.ndarray
    test: np.ndarray
    code_size: int


def mnist(data):
    return Case("image", *(pixels(path)[..., None] / 255 for path in mnist_files(data)), 30)


def photos(data):
    """Colour patches. No photograph is on both sides."""
    splits = _split(np.array(sorted((data / "images/photos").glob("*/*"))))
    return Case("image", *(np.concatenate([*map(_patches, paths)]) / 255 for paths in splits), 30)


def ecg5000(data):
    beats = np.loadtxt(data / "sequences/ecg5000.csv.gz", delimiter=",", skiprows=1)
    return Case("sequence", *_split(beats[:, :-1, None]), 10)


def satellite(data):
    x = np.load(data / "adbench/satellite.npz")["X"]
    return Case("numbers", *_split((x - x.mean(axis=0)) / x.std(axis=0)), 4)


DATA_SETS = {case.__name__: case for case in (mnist, photos, ecg5000, satellite)}


def default_errors(name, data, device):
    """Yields the errors, and the seconds from rows in memory to the model, with PCA's."""
    case = DATA_SETS[name](data)
    blocks = [Block(name="x", kind=case.kind, shape=case.training.shape[1:])]
    x, test = (x.reshape(len(x), -1).astype(np.float32) for x in (case.training, case.test))
    training, validation = map(Rows.of, _split(x))
    options = ModelOptions(code_size=case.code_size, device=device)

    def error(rebuilt):
        return float(np.square(np.asarray(rebuilt) - test).sum(axis=1).mean())

    began = time.perf_counter()
    pca = fit_pca(training, case.code_size)
    ours = train(options, blocks, training, validation, pca)
    seconds = time.perf_counter() - began
    smaller = train(_as_on_a_cpu(options, blocks, training, pca), blocks, training, validation, pca)
    peers = {
        "a CPU's defaults": error(smaller.autoencoder.reconstruct(test)),
        "PCA": error(pca.decode(pca.encode(test))),
    }
    title = f"{name} in {case.code_size} numbers, {ours.summary.epochs} epochs"
    yield Row(title, "squared error", error(ours.autoencoder.reconstruct(test)), peers)
    yield Row(title, "seconds", seconds, {})


def _as_on_a_cpu(options, blocks, training, pca):
    """The options with a CPU's widths, batch and epochs written out."""
    model = build(options, blocks, training, pca)[0]
    plan, body = Plan.of(options, model, training.count), model.recipe.body
    widths = {"hidden": body.hidden}
    if body.image == "conv":
        filters = [level.filters for level in model.body.branches[0].levels]
        widths |= {"filters": filters, "neck": body.neck}
    epochs = round(plan.steps / math.ceil(training.count / plan.batch_size))
    given = {"body": widths, "batch_size": plan.batch_size, "epochs": epochs}
    return options.model_copy(update=given)


def _split(x):
    """Nine tenths and the rest, at random."""
    order = np.random.default_rng(0).permutation(len(x))
    return x[order[len(x) // 10 :]], x[order[: len(x) // 10]]


def _patches(path):
    image = np.asarray(Image.open(path).convert("RGB"))
    rows, columns = (side // PATCH for side in image.shape[:2])
    grid = image[: rows * PATCH, : columns * PATCH].reshape(rows, PATCH, columns, PATCH, 3)
    return grid.swapaxes(1, 2).reshape(-1, PATCH, PATCH, 3)
