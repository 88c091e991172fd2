"""Kinds of data that try a verdict. Each gives the rows to train on, and the user's next rows."""

import numpy as np
import pandas as pd

FRESH = 5000


def table(x):
    return pd.DataFrame(np.round(x, 5)).add_prefix("c")


def curved(u, v, random, noise=0.05):
    """Seven numbers that follow two factors."""
    x = np.column_stack([u, v, np.sin(2.5 * u), u * v, np.cos(2.5 * v), u**2, np.tanh(u - v)])
    return x + noise * random.normal(size=x.shape)


def surface(rows, random, shift=0, kinds="abc"):
    u, v = random.uniform(-1, 1, (2, rows))
    kind = np.array(list(kinds))[((v + 1) / 2 * len(kinds)).astype(int)]
    return table(curved(u + shift, v, random)).assign(kind=kind)


def independent(random):
    return surface(1500, random), surface(FRESH, random)


def with_gaps(random):
    return [rows.mask(random.random(rows.shape) < 0.1) for rows in independent(random)]


def sorted_by_class(random):
    rows, fresh = independent(random)
    return rows.sort_values("kind"), fresh


def tiny(random):
    return surface(70, random), surface(FRESH, random)


def noise(random):
    return table(random.normal(size=(600, 12))), table(random.normal(size=(FRESH, 12)))


def heavy_tails(random):
    def rows(count):
        u, v = random.normal(size=(2, count)) / 2
        return table(curved(u, v, random) + 0.1 * random.standard_t(2, (count, 7)))

    return rows(2000), rows(FRESH)


def counts(random):
    def rows(count):
        rates = np.exp(random.normal(size=(count, 2)) @ np.linspace(-1, 1, 16).reshape(2, 8))
        return table(random.poisson(3 * rates))

    return rows(1500), rows(FRESH)


def near_copies(random):
    copies = np.tile(random.normal(size=(160, 16)), (12, 1))
    rows = random.permutation(copies + random.normal(0, 0.002, copies.shape))
    return table(rows), table(random.normal(size=(FRESH, 16)))


def grouped(random):
    """Each subject is measured twelve times in a row, and no column names it."""

    def rows(subjects):
        own = random.normal(size=(subjects, 16)).repeat(12, axis=0)
        return table(own + random.normal(0, 0.4, own.shape))

    return rows(150), rows(FRESH // 2)


def _wandering(random, rows, columns, memory):
    x = random.normal(size=(rows + 1000, columns))
    for step in range(1, len(x)):
        x[step] += memory * x[step - 1]
    return x[1000:]


def drifting(random):
    x = table(_wandering(random, 2600, 10, 0.998))
    return x[:2000], x[2000:]


def wandering_on_a_surface(random):
    u, v = np.tanh(_wandering(random, 3000 + FRESH, 2, 0.95) / 4).T
    x = table(curved(u, v, random))
    return x[:3000], x[3000:]


def trend(random):
    u, v = random.uniform(-1, 1, (2, 2400))
    x = table(curved(u + np.linspace(-1, 1, 2400), v, random))
    return x[:2000], x[2000:]


def dated_log(random):
    """Newest first, with a load that follows the hour."""
    at = pd.date_range("2024-01-01", periods=2000 + FRESH, freq="60min")
    u = np.sin(at.hour * np.pi / 12) + random.normal(0, 0.1, len(at))
    x = table(curved(u, np.tanh(_wandering(random, len(at), 1, 0.9)[:, 0] / 3), random))
    x = x.assign(at=at)
    return x[:2000][::-1], x[2000:]


KINDS = [
    *(independent, with_gaps, sorted_by_class, tiny, noise, heavy_tails, counts),
    *(near_copies, grouped, drifting, wandering_on_a_surface, trend, dated_log),
]
