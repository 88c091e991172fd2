"""Filling empty cells, finding wrong ones and drawing rows, through the whole pipeline."""

import sys
from collections import defaultdict

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score

from diabolo import pipeline, serving

from ..support.harness import Row

MOST_ROWS = 6000
SPOILT_SHARE = 0.1
NOT_TUNED_ON = "bank"


def fill_cells(data, scratch):
    yield from with_means(data, scratch, filling)


def find_cells(data, scratch):
    yield from with_means(data, scratch, finding)


def draw_rows(data, scratch):
    yield from with_means(data, scratch, drawing)


def with_means(data, scratch, contest):
    """Each table's rows of results, and then their means."""
    by_case = defaultdict(list)
    for path in sorted(data.glob("cells/*.csv.gz")):
        name = path.name.removesuffix(".csv.gz")
        title = name + " (not tuned on)" * (name == NOT_TUNED_ON)
        for row in contest(*split(pd.read_csv(path)), scratch / name):
            by_case[row.case].append(row)
            yield row._replace(case=f"{row.case}, {title}")
    for case, rows in by_case.items():
        ours, peers = np.mean([r.ours for r in rows]), pd.DataFrame([r.peers for r in rows]).mean()
        yield rows[0]._replace(case=f"{case}, mean", ours=ours, peers=peers.to_dict())


def split(table):
    """Complete rows, without the columns that are nearly constant. Three quarters are known."""
    table = table.dropna().sample(frac=1, random_state=0).head(MOST_ROWS)
    varied = [
        name for name, cells in table.items() if cells.value_counts().max() < 0.95 * len(table)
    ]
    cut = len(table) * 3 // 4
    return (part[varied].reset_index(drop=True) for part in (table[:cut], table[cut:]))


def trained(known, goal, workspace, **options):
    """A model that the gate refuses is not served, which stops the benchmark."""
    pipeline.run(known, goal=goal, workspace=workspace, **options)
    return serving.load(workspace)


def filling(known, unknown, workspace):
    holes = with_holes(unknown)
    with trained(known, "impute", workspace) as model:
        ours = filling_error(model.impute(holes), known, unknown)
    peers = {"boosted trees": filling_error(filled_by_trees(known, holes), known, unknown)}
    yield Row("impute", "error over the median's", ours, peers)


def with_holes(table):
    return table.mask(np.random.default_rng(0).random(table.shape) < SPOILT_SHARE)


def filling_error(filled, known, unknown):
    """The mean over columns of the error in the holes, over that of a constant guess."""
    ratios = []
    for name, is_hole in with_holes(unknown).isna().items():
        true, given = unknown[name][is_hole], filled[name][is_hole]
        if true.dtype == object:
            ratios.append(
                (true != given).mean() / max((true != known[name].mode()[0]).mean(), 0.01)
            )
        else:
            ratios.append((true - given).abs().mean() / (true - known[name].median()).abs().mean())
    return np.mean(ratios)


def filled_by_trees(known, holes):
    """A model for each column, fitted on rows that have holes too."""
    (inputs, owners), (asked, _) = encoded(with_holes(known), known), encoded(holes, known)
    filled = {}
    for name, target in known.items():
        if target.dtype == object:
            trees = HistGradientBoostingClassifier(max_iter=40, l2_regularization=1)
        else:
            trees = HistGradientBoostingRegressor(loss="absolute_error")
        others = owners != name
        filled[name] = trees.fit(inputs[:, others], target).predict(asked[:, others])
    return pd.DataFrame(filled)


def encoded(table, known):
    """Standardised numbers and one-hot categories, and the name that each column comes from."""
    parts = {}
    for name, seen in known.items():
        cells = table[[name]].to_numpy()
        if seen.dtype == object:
            parts[name] = np.where(pd.isna(cells), np.nan, cells == seen.unique())
        else:
            parts[name] = (cells - seen.mean()) / seen.std()
    owners = np.repeat(list(parts), [part.shape[1] for part in parts.values()])
    return np.hstack(list(parts.values())), owners


def finding(known, unknown, workspace):
    spoilt, culprits = with_wrong_cells(unknown)
    is_wrong = culprits.notna()
    with trained(known, "detect", workspace) as model:
        answers = model.score(spoilt)
    flagged = answers["is_anomaly"].groupby(is_wrong).mean()
    print(
        f"flagged {flagged[False]:.1%} of right rows, {flagged[True]:.1%} of others",
        file=sys.stderr,
    )
    ours, peer = (
        100 * roc_auc_score(is_wrong, s) for s in (answers["score"], mahalanobis(known, spoilt))
    )
    yield Row("wrong cells", "ROC-AUC, %", ours, {"Mahalanobis": peer}, more_is_better=True)
    named = 100 * (answers["reason_1"] == culprits)[is_wrong].mean()
    yield Row("first reason right", "%", named, {}, more_is_better=True)


def with_wrong_cells(table):
    """Gives a cell of some rows another row's value, and names that cell's column for each row."""
    random, spoilt = np.random.default_rng(0), table.copy()
    culprits = pd.Series(None, table.index, object)
    for row in random.permutation(len(table))[: len(table) // round(1 / SPOILT_SHARE)]:
        name = random.choice(table.columns)
        cells, own = table[name], table.loc[row, name]
        differs = cells != own if cells.dtype == object else (cells - own).abs() > cells.std()
        if differs.any():
            spoilt.loc[row, name], culprits[row] = random.choice(cells[differs]), name
    return spoilt, culprits


def mahalanobis(known, table):
    (fitted, _), (x, _) = encoded(known, known), encoded(table, known)
    offsets = x - fitted.mean(axis=0)
    covariance = np.cov(fitted, rowvar=False) + 0.01 * np.eye(x.shape[1])
    return np.sum(offsets * np.linalg.solve(covariance, offsets.T).T, axis=1)


def drawing(known, unknown, workspace):
    with trained(known, "generate", workspace) as model:
        samples = model.sample(len(unknown))
    random = np.random.default_rng(0)
    shuffled = pd.DataFrame({name: random.choice(own, len(unknown)) for name, own in known.items()})
    # As a file would spell them. Otherwise float32's last digits would give the samples away.
    samples = samples.apply(
        lambda own: own if own.dtype == object else own.astype(str).astype(float)
    )
    ours, peer = (told_apart(rows, known, unknown) for rows in (samples, shuffled))
    yield Row("samples told from real rows", "ROC-AUC", ours, {"independent columns": peer})
    seen = set(known.itertuples(index=False))
    ours, real = (
        np.mean([row in seen for row in rows.itertuples(index=False)])
        for rows in (samples, unknown)
    )
    print(f"copies of a known row: {ours:.2%} of samples, {real:.2%} of real rows", file=sys.stderr)


def told_apart(samples, known, unknown):
    x, _ = encoded(pd.concat([unknown, samples]), known)
    is_real = np.arange(len(x)) < len(unknown)
    trees = HistGradientBoostingClassifier()
    return cross_val_score(trees, x, is_real, cv=3, scoring="roc_auc").mean()


CASES = [fill_cells, find_cells, draw_rows]
