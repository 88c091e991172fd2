"""Whether a verdict holds on the next rows, and a retrain's codes beside the stored ones."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from diabolo import pipeline, serving

from ..support import kinds
from ..support.forecasts import forecast_and_outcome
from ..support.harness import Row

SEEDS = (4, 5, 6)
"""The form of the range was chosen on lower ones."""
SMALL_TABLES = 25
QUERIES = 300


def forecasts(data, scratch):
    tasks = {f"{kind.__name__}, seed {s}": (kind, s) for kind in kinds.KINDS for s in SEEDS}
    held = 0
    for name, (kind, seed) in tasks.items():
        row, holds = forecast_row(name, kind, seed, scratch)
        held += holds
        yield row
    yield Row("forecasts that held", f"of {len(tasks)}", held, {})


def forecasts_of_real_series(data, scratch):
    """Each is trained on its first five sixths, and then as if its rows were independent."""
    air = pd.read_csv(data / "cells/air.csv.gz").select_dtypes("number")
    pump = pd.read_csv(data / "series/skab.csv.gz")
    pump = pump[pump.iloc[:, 0] == pump.iloc[0, 0]].select_dtypes("float")
    mice = pd.read_csv(data / "tables/Data_Cortex_Nuclear.csv.gz").select_dtypes("number")
    for name, table in {"air quality": air, "a pump": pump, "mice proteins": mice}.items():
        past, later = table[: len(table) * 5 // 6], table[len(table) * 5 // 6 :]
        for how, rows in {"": past, ", shuffled": past.sample(frac=1, random_state=0)}.items():
            yield forecast_row(name + how, lambda _, both=(rows, later): both, 0, scratch)[0]


def forecast_row(name, kind, seed, scratch):
    (folder := scratch / name).mkdir()
    result, ratio = forecast_and_outcome(kind, seed, folder)
    against = result.verdict.comparisons[0]
    low, high = (1 + bound for bound in against.interval)
    unit = f"share of PCA's error, said to be {low:.3f} to {high:.3f}"
    row = Row(name, unit, 1 + against.worse_by, {"on fresh rows": ratio})
    return row, low - 1e-3 <= ratio <= high + 1e-3


def small_tables(data, scratch):
    """Nearly linear, where a network has little to gain and few rows to prove it on."""
    results = []
    for seed in range(SMALL_TABLES):
        random = np.random.default_rng(seed)
        factors = random.normal(size=(random.integers(80, 400), 3))
        x = np.tanh(factors @ random.normal(0, 0.4, (3, random.integers(6, 20))))
        rows = kinds.table(x + random.normal(0, 0.15, x.shape))
        results.append(pipeline.run(rows, workspace=scratch / str(seed)))
    counts = {
        "refused": sum(not result.blessed for result in results),
        "just PCA": sum(result.model.is_baseline for result in results),
        "of those, after losing on the test rows": sum(bool(r.verdict.replaced) for r in results),
    }
    for title, count in counts.items():
        yield Row(f"small tables, {title}", f"of {SMALL_TABLES}", count, {})


def retraining(data, scratch):
    """Version 1 has four fifths of the rows. New codes then search among its stored ones."""
    digits = pd.DataFrame(load_digits().data).add_prefix("c").sample(frac=1, random_state=0)
    adult, bank = (pd.read_csv(data / f"cells/{name}.csv.gz") for name in ("adult", "bank"))
    yeast = pd.read_csv(data / "labelled/yeast.csv.gz").select_dtypes("float")
    beats = pd.read_csv(data / "sequences/ecg5000.csv.gz").drop(columns="label")
    beats = beats.sample(frac=1, random_state=0)
    tasks = {"digits": digits, "Adult": adult, "bank": bank, "yeast": yeast, "ECG5000": beats}
    for name, table in tasks.items():
        workspace, first = scratch / name, table[: len(table) * 4 // 5]
        pipeline.run(first, workspace=workspace)
        stored = serving.load(workspace).encode(first)
        verdict = pipeline.run(table, workspace=workspace, force=True).verdict
        kept = recall(stored, serving.load(workspace).encode(first))
        size = stored.shape[1]
        pipeline.run(table, workspace=workspace, force=True, fresh=True, code_size=size)
        peers = {
            "--fresh": recall(stored, serving.load(workspace).encode(first)),
            "PCA fitted again": recall(*refitted_pca(table, len(first), size)),
        }
        moves = f"codes moved {verdict.movement.codes:.0%}, hashes {verdict.movement.hashes:.0%}"
        case = f"{name}: {moves}; {verdict.comparisons[-1]}"
        yield Row(case, "recall 10@10", kept, peers, more_is_better=True)


def refitted_pca(table, rows, size):
    x = pd.get_dummies(table).astype(float)
    x = x.fillna(x.mean())
    fits = (make_pipeline(StandardScaler(), PCA(size)).fit(part) for part in (x[:rows], x))
    return [fit.transform(x[:rows]) for fit in fits]


def recall(stored, new):
    """Of the neighbours that a row's stored code finds, the share that its new code finds."""
    index = NearestNeighbors(n_neighbors=10).fit(stored)
    wanted, found = (index.kneighbors(codes[:QUERIES])[1] for codes in (stored, new))
    return float(np.mean([np.isin(a, b).mean() for a, b in zip(wanted, found, strict=True)]))


CASES = [forecasts, forecasts_of_real_series, small_tables, retraining]
