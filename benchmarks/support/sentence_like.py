"""Made-up unit vectors whose neighbours are as hard to find as those of sentence vectors.

They are 32 normal numbers passed through a random network. They form no clusters, which would
flatter an inverted file. docs/benchmarks/search.md sets them beside real ones.
"""

import faiss
import numpy as np

LATENT, WIDTH = 32, 256


def vectors(count, seed):
    """Every seed draws from the same distribution."""
    network = np.random.default_rng(0)
    first = network.normal(size=(LATENT, WIDTH)) * np.arange(1, LATENT + 1)[:, None] ** -0.25
    first = np.float32(first / np.linalg.norm(first, axis=0))
    second = np.float32(network.normal(size=(WIDTH, WIDTH)))
    latent = np.random.default_rng(seed).standard_normal((count, LATENT), np.float32)
    made = np.maximum(latent @ first - 0.5, 0) @ second
    faiss.normalize_L2(made)
    return made
