"""Rows a second through our loop, and through PyTorch's, on whichever backend Keras has."""

import time

import numpy as np

from diabolo.models.backends.devices import devices_for
from diabolo.models.baselines import fit_pca
from diabolo.models.building import build
from diabolo.models.rows import Rows
from diabolo.models.training.data.batch_sampler import BatchSampler
from diabolo.models.training.plan import Plan
from diabolo.models.training.run import TrainingRun
from diabolo.schemas.blocks import Block
from diabolo.schemas.model_options import ModelOptions

from .harness import ROOT, timed

BATCH = 256
SHALLOW, DEEP = (784, 36), (784, 1000, 500, 250, 30)
PIXELS = [Block(name="x", kind="image", shape=(28, 28, 1))]
TORCH_LOOP = ROOT / "benchmarks/peers/torch_loop.py"


def name_of(sizes):
    return "-".join(map(str, (*sizes, 784) if sizes == SHALLOW else sizes))


def dense(sizes):
    """The options for just these layers, with no path of PCA's beside them."""
    body = {"hidden": sizes[1:-1], "image": "dense", "activation": "silu"}
    return {"body": body, "code_size": sizes[-1], "pretraining": "none", "batch_size": BATCH}


def started(x, blocks, **options):
    """A run as the Trainer sets it up, too long to end here."""
    settings, rows = ModelOptions(epochs=10**5, **options), Rows.of(x)
    devices = devices_for(settings.device, settings.precision)
    pca = fit_pca(Rows.of(x[:2000]), 64)
    model = build(settings, blocks, rows, pca)[0]
    plan = Plan.of(settings, model, len(x), devices)
    return TrainingRun(
        model, plan, BatchSampler(rows, plan.batch_size, model.graphs, pca, 0), None, np.inf
    )


def rate_of(run, seconds):
    """After compiling. It includes the shuffling and gathering of the rows."""

    def timed_steps(count):
        first, began = run.step, time.perf_counter()
        run.until((run.step + count) / run.plan.steps)
        return (run.step - first) / (time.perf_counter() - began)

    timed_steps(2)
    pace = timed_steps(seconds / 10 * timed_steps(2))
    return timed_steps(seconds * pace) * run.plan.batch_size


def torch_rate(python, x, sizes, device, seconds, scratch):
    np.save(scratch / "rows.npy", x)
    command = [python, TORCH_LOOP, scratch / "rows.npy", device, seconds, BATCH, *sizes]
    return float(timed(*command).output)
