"""Heads on a real autoencoder that has not been trained, which makes it PCA."""

import numpy as np
from keras import ops

from diabolo.models import build_for
from diabolo.models.cells import train_masked
from diabolo.models.heads import fit_heads
from diabolo.models.rows import Rows
from diabolo.schemas.blocks import Block
from diabolo.schemas.model_options import ModelOptions
from diabolo.schemas.results.model_summary import ModelSummary


def numbers(width):
    return Block(name="numbers", kind="numbers", shape=(width,))


def heads_for(
    x,
    code_size=2,
    blocks=None,
    groups=None,
    model="denoising",
    anomalies=None,
    baseline=None,
    has_masked=False,
    **options,
):
    """Holds out the first tenth of the rows."""
    validation, training = np.split(x.astype(np.float32), [max(len(x) // 10, 1)])
    blocks = blocks or [numbers(x.shape[1])]
    groups = np.arange(x.shape[1]) if groups is None else groups
    options, splits = ModelOptions(**options), (Rows.of(training), Rows.of(validation))
    sizes = {"code_size": code_size, "pca_components": code_size, "bits": 8}
    return fit_heads(
        build_for(training, blocks=blocks, code_size=code_size, model=model),
        ModelSummary(presets=(), measure="squared_error", parameters=0, epochs=0, **sizes),
        options,
        blocks,
        groups,
        *splits,
        cells=train_masked(options, blocks, groups, *splits) if has_masked else None,
        baseline=baseline,
        anomalies=anomalies,
    )


def scored(heads, x):
    answers = heads.score(ops.convert_to_tensor(np.asarray(x, np.float32)))
    return {name: np.asarray(values) for name, values in answers.items()}
