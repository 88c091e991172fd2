"""What each of the other architectures is for, beside the model that it should beat."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from diabolo.models import train
from diabolo.models.baselines import fit_pca
from diabolo.models.contrib.dual import truncated_svd
from diabolo.models.contrib.folded_pca import folded_pca
from diabolo.models.contrib.gated import regression_and_pca
from diabolo.models.measures import squared_errors
from diabolo.models.rows import Rows
from diabolo.schemas.blocks import Block
from diabolo.schemas.model_options import ModelOptions

from ..presets import mnist
from ..support import made_up
from ..support.harness import Row


class Split:
    """A tenth of the rows test, and a tenth validate."""

    def __init__(self, x, blocks=None):
        self.blocks = blocks or [Block(name="x", kind="numbers", shape=x.shape[1:])]
        order = np.random.default_rng(0).permutation(len(x))
        self.tested, validating, self.trained = np.split(order, [len(x) // 10, len(x) // 5])
        self.test, self.validation = x[self.tested], Rows.of(x[validating])
        self.training = Rows.of(x[self.trained])
        self.pca = fit_pca(self.training, 64)

    def train(self, preset, **options):
        settings = ModelOptions(model=preset, **options)
        return train(settings, self.blocks, self.training, self.validation, self.pca).autoencoder

    def error(self, rebuild, cells=slice(None)):
        return squared_errors(self.test[:, cells], np.asarray(rebuild(self.test))[:, cells]).mean()

    def by_pca(self, size):
        pca = self.pca.first(size)
        return lambda x: pca.decode(pca.encode(x))

    def by(self, rival, size):
        return rival(self.training, self.blocks, size)


def tree(data, scratch):
    digits = Split(*mnist(data)[::2])
    error = digits.error(digits.train("tree", code_size=2, epochs=30).reconstruct)
    yield Row(
        "tree, MNIST, 2 numbers", "squared error", error, {"PCA": digits.error(digits.by_pca(2))}
    )


def gated(data, scratch):
    x, shift = made_up.shifted_pairs(3000)
    pairs = Split(x)
    model, basic = (pairs.train(name, code_size=4, epochs=30) for name in ("gated", "basic"))

    def told(model):
        code = np.asarray(model.encode(x))
        judge = KNeighborsClassifier().fit(code[pairs.trained], shift[pairs.trained])
        return judge.score(code[pairs.tested], shift[pairs.tested])

    case = "gated, shifted pairs, 4 numbers"
    yield Row(case, "share of shifts told", told(model), {"basic": told(basic)}, True)
    rival = {"regression and PCA": pairs.error(pairs.by(regression_and_pca, 4))}
    yield Row(case, "squared error", pairs.error(model.reconstruct), rival)


def recursive(data, scratch):
    table = pd.read_csv(data / "sequences/japanese_vowels.csv.gz")
    cells = table.filter(regex=r"^c\d")
    places = tuple(pd.factorize(table[name], sort=True)[0] for name in ("sequence_id", "step"))
    steps = np.full([*(place.max() + 1 for place in places), 12], np.nan, np.float32)
    steps[places] = (cells - cells.mean()) / cells.std()
    blocks = [Block(name="x", kind="sequence", shape=steps.shape[1:])]
    vowels = Split(steps.reshape(len(steps), -1), blocks)
    plain, unfolding = (
        vowels.train(form, code_size=12, epochs=100).reconstruct
        for form in ("recursive", "unfolding")
    )
    rivals = {"folded PCA": vowels.by(folded_pca, 12), "PCA": vowels.by_pca(12)}
    errors = {name: vowels.error(rebuild) for name, rebuild in rivals.items()}
    case = "Japanese Vowels, 12 numbers"
    yield Row(f"recursive, {case}", "squared error", vowels.error(plain), errors)
    yield Row(f"unfolding, {case}", "squared error", vowels.error(unfolding), errors)
    early = partial(vowels.error, cells=slice(4 * 12))
    unit = "squared error of the first 4 steps"
    yield Row(f"unfolding, {case}", unit, early(unfolding), {"recursive": early(plain)})


def dual(data, scratch):
    """On made-up ratings, and on each table in `ratings/` of row ids, column ids and values."""
    tables = {"made-up ratings": made_up.ratings(300, 200, 9000)}
    for path in sorted(data.glob("ratings/*.csv")):
        tables[path.stem] = [cells.to_numpy() for _, cells in pd.read_csv(path).items()][:3]
    for name, table in tables.items():
        cells = Split(*made_up.as_cells(*table))
        rivals = {"truncated SVD": cells.by(truncated_svd, 8), "the mean": np.zeros_like}
        error = cells.error(cells.train("dual", code_size=16).reconstruct)
        errors = {name: cells.error(rebuild) for name, rebuild in rivals.items()}
        yield Row(f"dual, {name}, rank 8", "squared error of a held-out cell", error, errors)


def pixelgan(data, scratch):
    x, labels, blocks, _ = mnist(data)
    digits = Split(x, blocks)
    model, seeds = digits.train("pixelgan,deep", epochs=40), np.arange(len(digits.test))
    drawn, by_pca = np.asarray(model.sample(seeds)), digits.pca.first(8).sample(seeds).clip(0, 1)
    np.save(scratch / "drawn.npy", drawn)
    projected = digits.pca.encode
    judge = SVC(probability=True, random_state=0)
    judge.fit(projected(x[digits.trained]), labels[digits.trained])

    def sure(rows):
        return (judge.predict_proba(projected(rows)).max(axis=1) > 0.9).mean()

    peers = {"probabilistic PCA": sure(by_pca), "real digits": sure(digits.test)}
    yield Row("pixelgan, MNIST, 8 numbers", "share that are clear digits", sure(drawn), peers, True)


def symmetric(data, scratch):
    ring = Split(made_up.ring(3000))
    model, variational = (
        ring.train(name, code_size=2, epochs=200, body={"activation": "relu"})
        for name in ("symmetric", "variational")
    )
    ours, theirs = (
        made_up.shares_of_the_ring(np.asarray(each.sample(np.arange(4000))))
        for each in (model, variational)
    )
    case = "symmetric, ring, 2 numbers"
    for unit, of in [("on a Gaussian", np.sum), ("on the rarest Gaussian", np.min)]:
        yield Row(case, f"share of samples {unit}", of(ours), {"variational": of(theirs)}, True)
    error = {"variational": ring.error(variational.reconstruct)}
    yield Row(case, "squared error", ring.error(model.reconstruct), error)


CASES = [tree, gated, recursive, dual, pixelgan, symmetric]
