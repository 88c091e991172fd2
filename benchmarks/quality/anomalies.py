"""ROC-AUC of `--goal detect` through the whole pipeline, beside PyOD's three detectors."""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score, roc_auc_score

from diabolo import pipeline, readers, serving
from diabolo.components.artifacts.predictors import SavedModelPredictor
from diabolo.schemas.signatures import PART

from ..support.harness import PEER_PYTHON, ROOT, Row, timed

MOST_ROWS = 10_000
NOT_TUNED_ON = ("cardio", "letter", "optdigits", "satellite", "thyroid", "wine")


class Task(NamedTuple):
    known: pd.DataFrame
    unknown: pd.DataFrame
    is_anomaly: np.ndarray
    """For each unknown row."""


def detect_clean(data, scratch):
    yield from adbench(data, scratch, clean=True)


def detect_dirty(data, scratch):
    yield from adbench(data, scratch, clean=False)


def detect_beats_and_attacks(data, scratch):
    yield from contest(beats_and_attacks(data), scratch, clean=True)


def detect_with_a_few_labels(data, scratch):
    """NSL-KDD, beside a random forest that is fitted on the same labels."""
    for seed in range(3):
        task = few_labels(data, seed)
        flagged = our_answers(task, scratch / str(seed), label="label", normal="normal").is_anomaly
        labelled = task.known.dropna(subset="label")
        x = pd.get_dummies(labelled.drop(columns="label"))
        forest = RandomForestClassifier(random_state=0).fit(x, labelled["label"] != "normal")
        theirs = forest.predict(
            pd.get_dummies(task.unknown).reindex(columns=x.columns, fill_value=0)
        )
        ours, theirs = (f1_score(task.is_anomaly, each) for each in (flagged, theirs))
        print(f"flagged {flagged[~task.is_anomaly].mean():.1%} of normal", file=sys.stderr)
        peers = {"random forest": theirs}
        yield Row(f"detect, 60 labels, draw {seed}", "F1", ours, peers, more_is_better=True)


def few_labels(data, seed):
    """3,000 rows with 100 attacks, of which 40 normal rows and 20 attacks are labelled."""
    table = read_connections(data, "KDDTrain+_20Percent").sample(frac=1, random_state=seed)
    is_attack, rows = (table["column_41"] != "normal").to_numpy(), table.iloc[:, :41]
    attacks, normal = (rows[4000:][is_attack[4000:] == kind] for kind in (True, False))
    labelled = [attacks[:20].assign(label="attack"), normal[:40].assign(label="normal")]
    known = pd.concat([*labelled, attacks[20:100], normal[40:2900]])
    return Task(known.sample(frac=1, random_state=seed), rows[:4000], is_attack[:4000])


def read_connections(data, name):
    """Column 41 is the label, and 42 is a note on the row's difficulty."""
    return pd.read_csv(data / f"tables/{name}.txt.gz", header=None).add_prefix("column_")


def adbench(data, scratch, clean):
    rows = {}
    tasks = adbench_tasks(data, clean)
    for name, row in zip(tasks, contest(tasks, scratch, clean), strict=True):
        rows[name] = row
        yield row
    groups = {
        "mean": list(rows),
        "mean of the sets tuned on": [name for name in rows if name not in NOT_TUNED_ON],
        "mean of the sets not tuned on": NOT_TUNED_ON,
    }
    for title, names in groups.items():
        ours = np.mean([rows[name].ours for name in names])
        peers = pd.DataFrame([rows[name].peers for name in names]).mean().to_dict()
        yield auc_row(title, clean, ours, peers)


def adbench_tasks(data, clean):
    sets = {path.stem: np.load(path) for path in sorted(data.glob("adbench/*.npz"))}
    return {name: split(each["X"], each["y"].ravel() == 1, clean) for name, each in sets.items()}


def beats_and_attacks(data):
    beats = pd.read_csv(data / "sequences/ecg5000.csv.gz")
    is_abnormal = beats.pop("label").to_numpy() != 1
    known, unknown = (read_connections(data, n) for n in ("KDDTrain+_20Percent", "KDDTest+"))
    known, is_attack = known[known["column_41"] == "normal"], unknown["column_41"] != "normal"
    return {
        "ECG5000": split(beats.to_numpy(), is_abnormal, clean=True),
        "NSL-KDD": Task(known.iloc[:, :41], unknown.iloc[:, :41], is_attack.to_numpy()),
    }


def split(x, is_anomaly, clean):
    """Clean: fit on half of the normal rows and score all others. Else fit on and score all."""
    order = np.random.default_rng(0).permutation(len(x))[:MOST_ROWS]
    x, is_anomaly = pd.DataFrame(x[order].astype(np.float32)), is_anomaly[order]
    if not clean:
        return Task(x, x, is_anomaly)
    known = np.isin(np.arange(len(x)), np.flatnonzero(~is_anomaly)[::2])
    return Task(x[known], x[~known], is_anomaly[~known])


def contest(tasks, scratch, clean):
    run_peers(tasks, scratch)
    for name, task in tasks.items():
        answers = our_answers(task, scratch / name, clean=clean)
        normal, anomalous = answers["is_anomaly"].groupby(task.is_anomaly).mean()
        print(f"{name}: flagged {normal:.1%} of normal, {anomalous:.1%} of others", file=sys.stderr)
        scores = {"ours": answers["score"], **ablations(answers)}
        scores |= np.load(scratch / f"{name}.scores.npz")
        aucs = {who: 100 * roc_auc_score(task.is_anomaly, each) for who, each in scores.items()}
        yield auc_row(name, clean, aucs.pop("ours"), aucs)


def ablations(answers):
    """The denoising network's score alone, and the whole score without each signal in turn."""
    parts = {name: answers.get(PART + name, 0) for name in ("denoiser", "centre", "cell")}
    without = {f"without {name}": answers["score"] - part for name, part in parts.items()}
    # A model that fell back to its baseline has no such network.
    return {"network alone": answers.get(PART + "denoiser", answers["score"]), **without}


def our_answers(task, workspace, **options):
    """Each unknown row's score and its parts. A model that the gate refuses stops the benchmark."""
    known, unknown = (rows.to_numpy() if is_array(rows) else rows for rows in task[:2])
    pipeline.run(known, goal="detect", workspace=workspace, **options)
    with serving.load(workspace) as model:
        tensors = readers.convert(unknown, model.manifest.dataset).tensors
        predictor = SavedModelPredictor(model.with_version(lambda version: version.folder))
    outputs = predictor.predict(predictor.transform(tensors))
    return pd.DataFrame({name: values for name, values in outputs.items() if values.ndim == 1})


def is_array(rows):
    return isinstance(rows.columns, pd.RangeIndex)


def run_peers(tasks, scratch):
    for name, task in tasks.items():
        known, unknown = map(pd.get_dummies, task[:2])
        unknown = unknown.reindex(columns=known.columns, fill_value=0)
        np.savez(
            scratch / name, known=known.to_numpy("float32"), unknown=unknown.to_numpy("float32")
        )
    timed(PEER_PYTHON, ROOT / "benchmarks/peers/detectors.py", scratch)


def auc_row(name, clean, ours, peers):
    case = f"detect{' --clean' * clean}, {name}"
    return Row(case, "ROC-AUC, %", ours, peers, more_is_better=True)


CASES = [detect_clean, detect_dirty, detect_beats_and_attacks, detect_with_a_few_labels]
