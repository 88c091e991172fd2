"""Heads on the simplest real autoencoder: PCA, in `keras.ops`."""

from dataclasses import dataclass

import numpy as np
from keras import ops

from diabolo.models.baselines import Pca, fit_pca
from diabolo.models.heads import fit_heads
from diabolo.models.rows import Rows
from diabolo.schemas.blocks import Block
from diabolo.schemas.model_options import ModelOptions
from diabolo.schemas.model_summary import ModelSummary


@dataclass(frozen=True, eq=False)
class Linear:
    pca: Pca

    def encode(self, x):
        return ops.matmul(ops.nan_to_num(x - self.pca.mean), self.pca.components.T)

    def reconstruct(self, x):
        return ops.matmul(self.encode(x), self.pca.components) + self.pca.mean


def summary_of(size, bits):
    sizes = {"code_size": size, "pca_components": size, "bits": bits}
    return ModelSummary(presets=(), measure="squared_error", parameters=0, epochs=0, **sizes)


def numbers(width):
    return Block(name="numbers", kind="numbers", shape=(width,))


def heads_for(x, code_size=2, bits=8, blocks=None, groups=None, **options):
    """Holds out the first tenth of the rows."""
    validation, training = map(Rows.of, np.split(x.astype(np.float32), [max(len(x) // 10, 1)]))
    return fit_heads(
        Linear(fit_pca(training, code_size)),
        summary_of(code_size, bits),
        ModelOptions(**options),
        blocks or [numbers(x.shape[1])],
        np.arange(x.shape[1]) if groups is None else groups,
        training,
        validation,
    )


def scored(heads, x):
    answers = heads.score(ops.convert_to_tensor(np.asarray(x, np.float32)))
    return {name: np.asarray(values) for name, values in answers.items()}
