"""Training on two replicas, in processes of their own: TensorFlow fixes its devices only once."""

import json
import os
import pickle
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import tensorflow as tf

from diabolo.models.backends.devices import devices_for
from diabolo.models.baselines import fit_pca
from diabolo.models.building import build
from diabolo.models.rows import Chunk, Rows
from diabolo.models.training import train
from diabolo.models.training.data.batch_sampler import BatchSampler
from diabolo.models.training.plan import Plan
from diabolo.models.training.step_runners import step_runner_for
from diabolo.schemas.model_options import ModelOptions
from support.models import curved, numbers, run

X = curved(500)
SMALL = {"body": {"hidden": [16]}}
SCRIPT = [sys.executable, "-m", "support.devices"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}


def weights(model):
    return np.concatenate([weight.ravel() for weight in model.get_weights()])


def noisy(**options):
    """Layers in pretraining and then a model, all with noise, on chunks that stream."""
    parts = [Chunk(x, np.full(len(x), -1, np.int32)) for x in np.split(X[100:], [150])]
    rows = Rows(400, [lambda part=part: part for part in parts])
    settings = ModelOptions(model="stacked,denoising", epochs=8, body={"hidden": [16]})
    model, _, history = train(
        settings, numbers(4), rows, Rows.of(X[:100]), fit_pca(rows, 4), **options
    )
    return weights(model), history


def compiled():
    """Long enough for XLA, and in mixed precision."""
    model, _, history = run(X, epochs=150, precision="mixed", **SMALL)
    return {type(variable.value).__name__ for variable in model.variables}, history


def across_a_batch():
    """A model with a penalty on a batch's mean and one on its pairs, its plan and a step's rows."""
    options = ModelOptions(model="sparse,distance", batch_size=32, optimizer="sgd", **SMALL)
    rows = Rows.of(X)
    devices, pca = devices_for("cpu"), fit_pca(rows, 4)
    model = build(options, numbers(4), rows, pca)[0]
    plan = replace(Plan.of(options, model, rows.count, devices), xla=False)
    return model, plan, BatchSampler(rows, plan.batch_size, (), pca, 0).take(1)


def one_step(model, plan, batches):
    before = weights(model)
    terms = step_runner_for(model, plan).run(batches, np.float32([0.1]))
    return terms, weights(model) - before


@contextmanager
def two_workers(*commands):
    """Starts each command as a worker on loopback. The first is the chief."""
    with ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in commands]
        cluster = {"worker": [f"127.0.0.1:{port.getsockname()[1]}" for port in ports]}
    with ExitStack() as stack:
        workers = []
        for index, command in enumerate(commands):
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            worker = subprocess.Popen(
                list(map(str, command)),
                env=ENVIRONMENT | {"TF_CONFIG": config},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
            workers.append(worker)
            stack.callback(worker.wait)
            stack.callback(worker.kill)
        yield workers


def _mirrored(path):
    two = [tf.config.LogicalDeviceConfiguration()] * 2
    tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], two)
    model, plan, batches = across_a_batch()
    found = {
        "strategy": (type(plan.devices.strategy).__name__, plan.devices.replicas),
        "step": (batches.rows, *one_step(model, plan, batches)),
        "compiled": compiled(),
    }
    Path(path).write_bytes(pickle.dumps(found))


def _chief(folder):
    """Trains through an interruption, then against the clock, and then until it is stopped."""

    def interrupt(progress):
        if progress.epoch >= 3:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        noisy(checkpoints=Path(folder), on_progress=interrupt)
    found = {
        "noisy": noisy(checkpoints=Path(folder)),
        "timed": run(X, epochs=10**7, time_budget=1, **SMALL).summary.epochs,
    }
    (Path(folder) / "found").write_bytes(pickle.dumps(found))
    print("done", flush=True)
    run(X, epochs=10**7, **SMALL)


if __name__ == "__main__":
    {"mirrored": _mirrored, "chief": _chief}[sys.argv[1]](sys.argv[2])
