"""Trains every preset on MNIST or on a table, and prints one Markdown row for each.

usage: presets.py DATA_FOLDER {mnist,bank} [PRESET ...]

The folder holds mnist/train-*-ubyte.gz (LeCun, Cortes and Burges), of which it takes the first
6,000 pictures, and tables/bank-additional.csv (Moro, Cortez and Rita; UCI, CC BY 4.0).
Speed is rows for each second of the process's CPU time, once the loop is compiled.
"""

import argparse
import gzip
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from diabolo.models import train
from diabolo.models.baselines import fit_pca, pca_predictor
from diabolo.models.baselines.body import body_baseline
from diabolo.models.building import build
from diabolo.models.core.noise import Noise
from diabolo.models.measures import MEASURES, Sample
from diabolo.models.rows import Rows
from diabolo.models.training.data.batch_sampler import BatchSampler
from diabolo.models.training.plan import Plan
from diabolo.models.training.run import TrainingRun
from diabolo.models.training.validation import Validation
from diabolo.schemas.blocks import Block
from diabolo.schemas.errors import InputError
from diabolo.schemas.model_options import ModelOptions
from diabolo.schemas.slots.presets import PRESETS

HELD_OUT = 1000


def mnist(folder):
    def read(name, header):
        return np.frombuffer(gzip.open(folder / "mnist" / name).read(), np.uint8, offset=header)

    x = read("train-images-idx3-ubyte.gz", 16).reshape(-1, 784)[:6000] / np.float32(255)
    labels = read("train-labels-idx1-ubyte.gz", 8)[:6000]
    return x, labels, [Block(name="x", kind="image", shape=(28, 28, 1))], {"epochs": 12}


def bank(folder):
    table = pd.read_csv(folder / "tables" / "bank-additional.csv", sep=";")
    labels = table.pop("y") == "yes"
    numbers = table.select_dtypes("number")
    parts = [(numbers - numbers.mean()) / numbers.std()]
    parts += [pd.get_dummies(table[name]) for name in table.select_dtypes(exclude="number")]
    kinds = ["numbers"] + ["category"] * (len(parts) - 1)
    blocks = [
        Block(name=kind, kind=kind, shape=part.shape[1:])
        for kind, part in zip(kinds, parts, strict=True)
    ]
    return np.hstack(parts), labels.to_numpy(), blocks, {}


def own_property(model, summary, x):
    """What the gate's measure does not show."""
    code, found = np.asarray(model.encode(x)), dict(summary.findings)
    if model.recipe.code.activation == "sigmoid":
        found["mean activation"] = code.mean()
    if model.is_binary:
        found["worst bit's distance from even"] = np.abs(code.mean(axis=0) - 0.5).max()
    if summary.presets == ("basic",) or "contraction" in model.penalties:
        nudge = 0.01 * np.random.default_rng(0).standard_normal(x.shape, np.float32)
        moved = np.linalg.norm(np.asarray(model.encode(x + nudge)) - code) / np.linalg.norm(nudge)
        found["contraction ratio"] = moved * pdist(x).mean() / pdist(code).mean()
    if summary.presets == ("basic",) or "adversary" in model.penalties:
        prior = np.asarray(model.code.prior(Noise.of_seeds(np.arange(len(x)))))
        is_code = np.arange(2 * len(x)) < len(x)
        told = cross_val_score(KNeighborsClassifier(), np.vstack([code, prior]), is_code)
        found["told from the prior"] = told.mean()
    return "; ".join(f"{name.replace('_', ' ')} {value:.3g}" for name, value in found.items())


def rows_per_second(options, blocks, training, pca):
    model, _ = build(options, blocks, training, pca)
    plan = Plan.of(options, model, training.count)
    plan = replace(plan, steps=100 if model.body.multiplications() > 100_000 else 1000)
    feed = BatchSampler(training, plan.batch_size, model.graphs, pca, options.seed)
    run = TrainingRun(model, plan, feed, None, np.inf)
    run.until(0.1)
    first, began = run.step, time.process_time()
    run.until(1)
    return (run.step - first) * plan.batch_size / (time.process_time() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("data", choices=["mnist", "bank"])
    parser.add_argument("presets", nargs="*", default=list(PRESETS))
    arguments = parser.parse_args()

    x, labels, blocks, settings = {"mnist": mnist, "bank": bank}[arguments.data](arguments.folder)
    order = np.random.default_rng(0).permutation(len(x))
    test, validation, training = (
        Rows.of(x[rows].astype(np.float32), labels[rows].astype(np.int32))
        for rows in np.split(order, [HELD_OUT, HELD_OUT * 3 // 2])
    )
    pca, fresh = fit_pca(training, 256), test.sample(HELD_OUT)
    print("| preset | code | error | PCA's | gate's measure | model | PCA | property | rows/s |")
    print("| --- " * 9 + "|")
    for preset in arguments.presets:
        named = ModelOptions(model=preset).recipe().body
        if body_baseline(ModelOptions(model=preset)):
            continue  # PCA is no match for it. See quality/architectures.py.
        options = ModelOptions(model=preset, body={"image": named.image or "dense"}, **settings)
        try:
            model, summary, _ = train(options, blocks, training, validation, pca)
        except InputError:
            continue  # A body for another kind of data.
        baseline = pca_predictor(pca, summary, blocks, training.sample(2000))
        errors, measured = (
            [
                f"{MEASURES[name](predictor, Sample(*fresh, blocks, options)).mean():.3g}"
                for predictor in (Validation(model, options, validation, training), baseline)
            ]
            for name in ("squared_error", summary.measure)
        )
        gate = ["", "", ""] if summary.measure == "squared_error" else [summary.measure, *measured]
        speed = f"{round(rows_per_second(options, blocks, training, pca), -2):,.0f}"
        cells = [preset, summary.code_size, *errors, *gate, own_property(model, summary, fresh.x)]
        print("|", " | ".join(map(str, [*cells, speed])), "|", flush=True)


if __name__ == "__main__":
    main()
