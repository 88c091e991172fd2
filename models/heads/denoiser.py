"""A denoising autoencoder for several levels of noise, whose corrections show anomalies.

What it takes for noise in a row points down the slope of the data's density, as that density looks
when it is blurred by the same noise (Vincent 2011). Normal rows lie where the slope is gentle.
"""

import warnings
from typing import Any

import numpy as np
from keras import ops

from ..baselines import fit_pca
from ..core.tensors import BuiltLayer
from ..rows import Rows

LOWEST_LEVEL, HIGHEST_LEVEL = 0.4, 3.0
"""Standard deviations of the noise in training, where the data's is 1."""
MAX_DIRECTIONS, UNITS = 64, (128, 128)
LEARNING_RATES, ROWS_PER_RATE = (4.5e-3, 1.5e-3, 4e-4), 48_000


class Denoiser(BuiltLayer):
    """Is trained on rows [n, width] as it is made. It sees their leading principal components.

    The network learns only what to add to the best estimate of the noise for standard normal data.
    """

    def __init__(self, x: np.ndarray, seed: int) -> None:
        from sklearn.neural_network import MLPRegressor

        super().__init__()
        pca, random = fit_pca(Rows.of(x), MAX_DIRECTIONS), np.random.default_rng(seed)
        self.mean, self.directions = self.add_constant(pca.mean), self.add_constant(pca.components)
        self.scale = max(float(pca.variances.mean()) ** 0.5, 1e-3)
        network = MLPRegressor(UNITS, max_iter=1, warm_start=True)
        for rate in LEARNING_RATES:
            clean = random.choice(pca.encode(x) / self.scale, ROWS_PER_RATE)
            level = random.permutation(np.geomspace([LOWEST_LEVEL], [HIGHEST_LEVEL], len(clean)))
            noisy = clean + level * (noise := random.standard_normal(clean.shape))
            inputs = np.c_[noisy / np.sqrt(1 + level**2), np.log(level)]
            wanted = noise - noisy * level / (1 + level**2)
            network.set_params(batch_size=128, learning_rate_init=rate, random_state=seed)
            with warnings.catch_warnings(record=True) as notes:
                warnings.simplefilter("always")  # It warns at `max_iter`, and swallows Ctrl-C.
                network.fit(inputs.astype(np.float32), wanted.astype(np.float32))
            if any("interrupted" in str(note.message) for note in notes):
                raise KeyboardInterrupt
        self.kernels = [self.add_constant(kernel) for kernel in network.coefs_]
        self.biases = [self.add_constant(bias) for bias in network.intercepts_]

    def residual(self, x: Any, level: float) -> Any:
        """Rows [n, width], less what they would be without noise of that `level`."""
        code = ops.matmul(x - self.mean, ops.transpose(self.directions)) / self.scale
        state = ops.pad(code / (1 + level**2) ** 0.5, [(0, 0), (0, 1)], "constant", np.log(level))
        for kernel, bias in zip(self.kernels[:-1], self.biases[:-1], strict=True):
            state = ops.relu(ops.matmul(state, kernel) + bias)
        output = ops.matmul(state, self.kernels[-1]) + self.biases[-1]
        denoised = code / (1 + level**2) - level * output
        return x - self.mean - ops.matmul(self.scale * denoised, self.directions)
