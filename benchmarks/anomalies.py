"""ROC-AUC of `--goal detect` on ADBench's sets, beside k-nearest neighbours and isolation forest.

usage: anomalies.py DATA_FOLDER {clean,dirty} [SET ...]

The folder holds adbench/SET.npz (Han, Hu, Huang, Jiang and Zhao 2022), of which it takes up to
10,000 rows each. clean: fit on half of the normal rows and score all others. dirty: fit on every
row and score every row. The model is trained and scored in this process, with the pipeline's
scaling and the pipeline's shares of the rows. The peers are scikit-learn's, with PyOD's defaults.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from diabolo.components.transform.numbers import Spread, scaled
from diabolo.models import train
from diabolo.models.baselines import fit_pca
from diabolo.models.heads import fit_heads
from diabolo.models.heads.fitted import in_batches
from diabolo.models.rows import Rows
from diabolo.schemas.blocks import Block
from diabolo.schemas.model_options import ModelOptions

NOT_TUNED_ON = ("cardio", "letter", "optdigits", "satellite", "thyroid", "wine")


def split(path, clean):
    data = np.load(path)
    order = np.random.default_rng(0).permutation(len(data["y"]))[:10_000]
    x, y = data["X"][order].astype(float), data["y"].ravel()[order]
    if not clean:
        return x, x, y
    known = np.isin(np.arange(len(x)), np.flatnonzero(y == 0)[::2])
    return x[known], x[~known], y[~known]


def ours(known, unknown, clean):
    scaling = Spread.of(known).scaling()
    known, unknown = (scaled(x, scaling.center, scaling.spread).numpy() for x in (known, unknown))
    _, validation, training = map(Rows.of, np.split(known, [len(known) // 10, len(known) // 5]))
    options, width = ModelOptions(goal="detect", clean=clean), known.shape[1]
    blocks = [Block(name="x", kind="numbers", shape=(width,))]
    model, summary, _ = train(options, blocks, training, validation, fit_pca(training, 64))
    heads = fit_heads(model, summary, options, blocks, np.arange(width), training, validation)
    return in_batches(heads.score, unknown)


def peers(known, unknown):
    known, unknown = map(StandardScaler().fit(known).transform, (known, unknown))
    yield NearestNeighbors(n_neighbors=5).fit(known).kneighbors(unknown)[0][:, -1]
    yield -IsolationForest(random_state=0).fit(known).score_samples(unknown)


def show(name, figures):
    print(f"| {name} |", *(f"{100 * figure:.1f} |" for figure in figures), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("mode", choices=["clean", "dirty"])
    parser.add_argument("sets", nargs="*")
    arguments = parser.parse_args()
    folder, clean = arguments.folder / "adbench", arguments.mode == "clean"

    print("| set | diabolo | KNN | IForest | normal rows flagged | anomalies flagged |")
    print("| --- " * 6 + "|")
    table = {}
    for name in arguments.sets or sorted(path.stem for path in folder.glob("*.npz")):
        known, unknown, y = split(folder / f"{name}.npz", clean)
        answers = ours(known, unknown, clean)
        table[name] = [roc_auc_score(y, s) for s in (answers["score"], *peers(known, unknown))]
        table[name] += [answers["is_anomaly"][y == label].mean() for label in (0, 1)]
        show(name, table[name])
    show("mean", np.mean(list(table.values()), axis=0))
    if fresh := [figures for name, figures in table.items() if name in NOT_TUNED_ON]:
        show("mean of the sets not tuned on", np.mean(fresh, axis=0))


if __name__ == "__main__":
    main()
