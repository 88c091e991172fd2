"""A denoising autoencoder for several levels of noise, whose corrections show anomalies.

What it takes for noise in a row points down the slope of the data's density, as that density looks
when it is blurred by the same noise (Vincent 2011). Normal rows lie where the slope is gentle.
"""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from ..baselines import fit_pca
from ..core.noise import Noise
from ..core.step import Batch
from ..core.tensors import BuiltLayer
from ..rows import Rows
from ..training.data.batch_sampler import BatchSampler
from ..training.plan import ONE_CPU, Plan
from ..training.run import TrainingRun

LOWEST_LEVEL, HIGHEST_LEVEL = 0.4, 3.0
"""Standard deviations of the noise in training, where the data's is 1."""
MAX_DIRECTIONS = 64
UNITS = 128
BATCH_SIZE = 128
STEPS = (400, 1200)
"""There is one for each row, within these bounds."""
LEARNING_RATE = 6e-3


class Denoiser(BuiltLayer):
    """Is trained on rows [n, width] as it is made. It sees their leading principal components."""

    def __init__(self, x: np.ndarray, seed: int) -> None:
        super().__init__()
        pca = fit_pca(Rows.of(x), MAX_DIRECTIONS)
        self.mean, self.directions = self.add_constant(pca.mean), self.add_constant(pca.components)
        self.scale = max(float(pca.variances.mean()) ** 0.5, 1e-3)
        self.network = NoiseEstimator(len(pca.components), seed)
        plan = Plan(
            optimizer="adam",
            learning_rate=LEARNING_RATE,
            decays=True,
            weight_decay=0,
            batch_size=min(BATCH_SIZE, len(x)),
            steps=int(np.clip(len(x), *STEPS)),
            checks=1,
            shift=0,
            xla=False,
            devices=ONE_CPU,
        )
        feed = BatchSampler(Rows.of(pca.encode(x) / self.scale), plan.batch_size, (), None, seed)
        TrainingRun(self.network, plan, feed, None, scale=1).until(1)

    def residuals(self, x: Any, levels: Sequence[float]) -> list[Any]:
        """For each level of noise, the rows less their reconstructions, as [n, width]."""
        offsets, residuals = x - self.mean, []
        code = ops.matmul(offsets, ops.transpose(self.directions)) / self.scale
        for level in levels:
            denoised = code - level * self.network.noise_in(code, ops.full_like(code[:, :1], level))
            residuals.append(offsets - ops.matmul(self.scale * denoised, self.directions))
        return residuals


class NoiseEstimator(BuiltLayer):
    """One residual block, which starts as the best estimate for standard normal data."""

    term_names = ("noise",)
    graphs = ()

    def __init__(self, width: int, seed: int) -> None:
        super().__init__()
        self.width, self.seed, self.steps = width, seed, self.add_statistic("steps")
        random = np.random.default_rng(seed)

        def dense(inputs: int, outputs: int, gain: float = 1) -> keras.Layer:
            start: Any = keras.initializers.RandomNormal(
                stddev=gain / inputs**0.5, seed=int(random.integers(2**31))
            )
            layer = keras.layers.Dense(outputs, kernel_initializer=start)
            layer.build((None, inputs))
            return layer

        self.stem, self.inner = dense(width + 1, UNITS), dense(UNITS + 1, UNITS)
        self.outer, self.head = dense(UNITS, UNITS, gain=0.3), dense(UNITS, width, gain=0)

    def noise_in(self, noisy: Any, level: Any) -> Any:
        """Estimates the noise in rows [n, width], in units of its `level` [n, 1]."""
        shrinkage = ops.rsqrt(1 + ops.square(level))
        state = self.stem(ops.concatenate([noisy * shrinkage, ops.log(level)], axis=1))
        inner = self.inner(ops.concatenate([ops.silu(state), ops.log(level)], axis=1))
        state = ops.silu(state + self.outer(ops.silu(inner)))
        return noisy * level * ops.square(shrinkage) + self.head(state)

    def terms(self, batch: Batch) -> Any:
        """The objective of a training step, as the training loop takes it."""
        random = Noise.of_step(self.seed, self.steps, batch.x)
        level = LOWEST_LEVEL * (HIGHEST_LEVEL / LOWEST_LEVEL) ** random.uniform(1)
        noise = random.normal(self.width)
        return ops.mean(ops.square(self.noise_in(batch.x + level * noise, level) - noise))[None]
