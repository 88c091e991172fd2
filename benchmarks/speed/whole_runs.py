"""`diabolo run` from start to exit, at ten epochs."""

import gzip
import json
import statistics
import sys

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer

from ..support.harness import DIABOLO, ROOT, Row, timed

EPOCHS = 10
STOCK_TFX = ROOT / "benchmarks/peers/stock_tfx.py"


def run(path, workspace, *options):
    return timed(DIABOLO, "run", path, "--epochs", EPOCHS, "-w", workspace, "--json", *options)


def beside_stock_tfx(title, table, scratch):
    """The peer takes a folder that holds one clean CSV file, with a numeric column `label`."""
    path, workspace = scratch / "data" / "table.csv", scratch / "workspace"
    path.parent.mkdir()
    table.to_csv(path, index=False)
    peer = timed(sys.executable, STOCK_TFX, path.parent, scratch / "peer", EPOCHS)
    first, again = (run(path, workspace, "--label", "label") for _ in range(2))
    yield Row(title, "s", first.seconds, {"stock TFX": peer.seconds}, megabytes=first.megabytes)
    peers = {"the first run": first.seconds}
    yield Row(f"{title}, again", "s", again.seconds, peers, megabytes=again.megabytes)

    changed = run(path, workspace, "--label", "label", "--seed", 1, "--force")
    assert "Baseline" in json.loads(changed.output)["cached"]
    yield Row(f"{title}, another seed", "s", changed.seconds, peers, megabytes=changed.megabytes)


def small_table(data, scratch):
    table = load_breast_cancer(as_frame=True).frame.rename(columns={"target": "label"})
    table.columns = table.columns.str.replace(" ", "_")
    yield from beside_stock_tfx("run, breast cancer", table, scratch)

    commands = {
        "diabolo --help": [DIABOLO, "--help"],
        "diabolo runs": [DIABOLO, "runs", "-w", scratch / "workspace"],
        "refusing a bad option": ["sh", "-c", '! "$0" run table.csv --goal=none', DIABOLO],
    }
    for title, command in commands.items():
        yield Row(title, "s", statistics.median(timed(*command).seconds for _ in range(5)), {})


def larger_table(data, scratch):
    table = pd.read_csv(data / "tables/KDDTrain+_20Percent.txt.gz", header=None)
    table = table.iloc[:, :41].add_prefix("column_").assign(label=(table[41] != "normal") * 1)
    yield from beside_stock_tfx("run, NSL-KDD", table, scratch)


def wide_table(data, scratch):
    with gzip.open(data / "mnist/t10k-images-idx3-ubyte.gz") as file:
        pixels = np.frombuffer(file.read(), np.uint8, offset=16).reshape(-1, 784)
    np.save(scratch / "rows.npy", pixels)
    pd.DataFrame(pixels).add_prefix("pixel_").to_csv(scratch / "rows.csv", index=False)
    array, csv = (
        run(scratch / f"rows.{form}", scratch / form, "--force") for form in ("npy", "csv")
    )
    peers = {"the same rows as an array": array.seconds}
    yield Row("run, 10,000 x 784 CSV", "s", csv.seconds, peers, megabytes=csv.megabytes)


CASES = [small_table, larger_table, wide_table]
