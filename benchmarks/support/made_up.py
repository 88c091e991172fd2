"""Made-up data on which an architecture shows what it is for. The tests use it too."""

import numpy as np

from diabolo.schemas.blocks import ID_UNIT, Block

RING = np.sqrt(2) * np.stack(
    [np.cos(np.arange(8) * np.pi / 4), np.sin(np.arange(8) * np.pi / 4)], 1
)
RING_SPREAD = 0.05


def shifted_pairs(count, cells=12, shifts=5):
    """A random pattern followed by a rotated copy; and by how many cells it is rotated."""
    random = np.random.default_rng(0)
    first, shift = random.standard_normal((count, cells)), random.integers(shifts, size=count)
    second = np.take_along_axis(first, (np.arange(cells) - shift[:, None]) % cells, axis=1)
    return np.hstack([first, second]).astype(np.float32), shift.astype(np.int32)


def ring(count):
    """Eight Gaussians on a circle."""
    random = np.random.default_rng(0)
    x = RING[random.integers(8, size=count)] + RING_SPREAD * random.standard_normal((count, 2))
    return x.astype(np.float32)


def shares_of_the_ring(x):
    """For each Gaussian, the share of the rows that lie within three spreads of its centre."""
    return (np.linalg.norm(x[:, None] - RING, axis=2) < 3 * RING_SPREAD).mean(axis=0)


def waves(count, shortest, longest):
    """[count, longest, 2]: circles of any phase, pace and size, each padded with NaN."""
    random = np.random.default_rng(0)
    phase, pace, size = random.uniform([0, 0.2, 0.7], [2 * np.pi, 1.2, 2], (count, 3)).T[..., None]
    angles = phase + pace * np.arange(longest)
    steps = size[..., None] * np.stack([np.cos(angles), np.sin(angles)], axis=2)
    steps[np.arange(longest) >= random.integers(shortest, longest + 1, (count, 1))] = np.nan
    return steps.astype(np.float32)


def ratings(rows, columns, count, rank=4, noise=0.3):
    """The row, column and value of some cells of a noisy matrix of low rank."""
    random = np.random.default_rng(0)
    row, column = np.divmod(random.choice(rows * columns, count, replace=False), columns)
    left, right = (random.standard_normal((size, rank + 1)) for size in (rows, columns))
    value = (left[row, 1:] * right[column, 1:]).sum(axis=1) / np.sqrt(rank)
    value += (left[row, 0] + right[column, 0]) / 3 + noise * random.standard_normal(count)
    return row, column, value


def as_cells(row, column, value):
    """Ratings as the Transform step lays them out, and their blocks."""
    ids = [np.unique(names, return_inverse=True)[1] + 1 for names in (row, column)]
    x = np.stack([(value - value.mean()) / value.std(), *(ID_UNIT * n for n in ids)], axis=1)
    blocks = [Block(name="value", kind="numbers", shape=(1,))]
    blocks += [Block(name="id", kind="id", shape=(1,), ids=int(n.max()) + 1) for n in ids]
    return x.astype(np.float32), blocks
