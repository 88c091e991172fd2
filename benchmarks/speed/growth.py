"""A run of one epoch on made-up data of a usual size, and at ten times that in one direction."""

import numpy as np
import pandas as pd

from ..support.harness import DIABOLO, Row, timed


def table(path, rows=20_000, columns=30, categories=50, category_columns=1):
    random = np.random.default_rng(0)
    causes = random.normal(size=(rows, 4))
    numbers = np.tanh(causes @ random.normal(size=(4, columns))).round(4)
    frame = pd.DataFrame(numbers).add_prefix("number_")
    kinds = pd.DataFrame(random.integers(categories, size=(rows, category_columns)))
    frame = frame.join(("kind " + kinds.astype(str)).add_prefix("kind_"))
    frame.to_csv(path.with_suffix(".csv"), index=False)
    return path.with_suffix(".csv")


def sequences(path, steps=50):
    phases = np.random.default_rng(0).uniform(0, 6, (2000, 1, 2))
    np.save(path, np.sin(phases + np.linspace(0, 12, steps)[:, None]).astype(np.float32))
    return path.with_suffix(".npy")


def images(path, side=32):
    y, x = np.random.default_rng(0).uniform(0.2, 0.8, (2, 2000, 1, 1))
    line = np.linspace(0, 1, side)
    spots = np.exp(-30 * ((line[:, None] - y) ** 2 + (line - x) ** 2))
    np.save(path, (255 * spots).astype(np.uint8))
    return path.with_suffix(".npy")


TENFOLD = {
    table: {"rows": 200_000, "columns": 300, "categories": 500, "category_columns": 10},
    sequences: {"steps": 500},
    images: {"side": 101},
}


def growth(data, scratch):
    def run(write, name, **sizes):
        path = write(scratch / name, **sizes)
        return timed(DIABOLO, "run", path, "--epochs=1", "--force", "-w", scratch / f"{name}-run")

    for write, larger in TENFOLD.items():
        usual = run(write, write.__name__)
        peers = {f"usual size, in {usual.megabytes:,.0f} MB": usual.seconds}
        for direction, size in larger.items():
            large = run(write, direction, **{direction: size})
            title = f"run, {write.__name__}, {direction} {size:,}"
            yield Row(title, "s", large.seconds, peers, megabytes=large.megabytes)


CASES = [growth]
