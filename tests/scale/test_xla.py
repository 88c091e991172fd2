"""Each preset's step, as a TPU is given it: under XLA, in mixed precision, with static shapes."""

from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf

from diabolo.models.backends import Devices
from diabolo.models.baselines import fit_pca
from diabolo.models.building import build
from diabolo.models.rows import Rows
from diabolo.models.training.data.batch_sampler import BatchSampler
from diabolo.models.training.distributed.traced_step import TracedStep
from diabolo.models.training.plan import Plan
from diabolo.models.training.pretraining import layers_to_pretrain
from diabolo.models.training.step_runners import step_runner_for
from diabolo.schemas.model_options import ModelOptions
from diabolo.schemas.slots.presets import PRESETS
from support.conformance import data_for, tiny


def prepared(presets, kind):
    x, labels, blocks = data_for(presets)
    options, rows = ModelOptions(**tiny(presets)), Rows.of(x, labels)
    pca = fit_pca(rows, 8)
    model = build(options, blocks, rows, pca)[0]
    model.steps.assign(model.planned_steps)
    plan = Plan.of(options, model, rows.count, Devices(kind, mixed=True))
    return model, plan, BatchSampler(rows, plan.batch_size, model.graphs, pca, 0).take(1)


def in_float32(objective, batches):
    """The first step's terms, with no compiling."""
    objective.steps.assign_add(1)
    return np.asarray(objective.terms(batches.at(0, objective.graphs)))


@pytest.mark.parametrize("preset", PRESETS)
def test_a_replicas_step_compiles(preset):
    model, plan, batches = prepared((preset,), "tpu")
    for objective in (*layers_to_pretrain(model), model):
        job = TracedStep.of(objective, replace(plan, xla=True), batches)
        values = [tf.constant(variable.numpy()) for variable in objective.variables]
        given = tf.constant(0), batches.cells(0), values
        step = tf.function(job.gradients, autograph=False, jit_compile=True)
        graph = step.get_concrete_function(*given).graph
        tensors = [t for op in graph.get_operations() for t in op.outputs if t.dtype.is_floating]
        assert [t.name for t in tensors if not t.shape.is_fully_defined()] == []

        terms, _, gradients = step(*given)
        assert all(np.isfinite(gradient).all() for gradient in gradients)
        assert any(np.any(gradient) for gradient in gradients)
        np.testing.assert_allclose(terms, in_float32(objective, batches), rtol=0.1, atol=0.05)


def test_one_gpus_loop_compiles_whole():
    (model, plan, batches), same = (prepared(("conv", "variational"), "gpu") for _ in range(2))
    terms = step_runner_for(model, plan).run(batches, plan.rates(0, 1))
    np.testing.assert_allclose(terms, in_float32(same[0], batches), rtol=0.1, atol=0.05)
