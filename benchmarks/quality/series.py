"""Monitors on labelled series, and their false events on made-up series that hold no fault."""

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from diabolo import pipeline, serving

from ..support.harness import Row
from ..support.series import NORMAL_SERIES, normal_series

NOT_SENSORS = ["series", "timestamp", "anomaly", "part", "htm_score", "htm_alarm"]
BLOCK_ROWS = 50
"""Each such block with an alarm outside the labelled events is one false event."""
OURS, ROLLING = "diabolo", "a rolling z-score"


def nab(data, scratch):
    """A run for each series."""
    answers = []
    for name, series in pd.read_csv(data / "series/nab.csv.gz").groupby("series"):
        future = scored(series, scratch / name)
        answers.append(future.assign(**{"HTM score": future.htm_score, "HTM": future.htm_alarm}))
    yield Row("NAB, passed the gate", "series", sum(own.passed.all() for own in answers), {})
    yield from rows_of("NAB", answers, ["HTM", ROLLING], ["event F1", "average precision"])


def skab(data, scratch):
    """One run for the fleet."""
    future = scored(pd.read_csv(data / "series/skab.csv.gz"), scratch, sequence="series")
    answers = [series for _, series in future.groupby("series")]
    yield Row("SKAB, passed the gate", "runs", int(future.passed.all()), {})
    yield from rows_of("SKAB", answers, [ROLLING], ["row F1", "normal rows flagged"])


def false_events(data, scratch):
    """Two weeks of points five minutes apart to train on, and 20,000 more to score."""
    for kind in NORMAL_SERIES:
        table = normal_series(kind, 24_032)
        pipeline.run(table[:4032], goal="monitor", workspace=scratch / kind, force=True)
        events = len(serving.load(scratch / kind).events(table[4032:]))
        alarms = np.flatnonzero(rolling_z_scores(table[["value"]])[4032:] > 4)
        peer = np.count_nonzero(np.diff(alarms, prepend=-99) > 32) / 2
        yield Row(f"{kind}, where {ROLLING} has {peer}", "false events in 10,000", events / 2, {})


def scored(table, workspace, **options):
    """The future's rows, with each detector's alarms under its name, and its scores."""
    sensors = table.columns.drop(NOT_SENSORS, errors="ignore")
    is_past, columns = table.part == "past", [*options.values(), "timestamp", *sensors]
    result = pipeline.run(
        table[is_past][columns], goal="monitor", workspace=workspace, force=True, **options
    )
    ours = serving.load(workspace).score(table[~is_past][columns])
    z = pd.concat(rolling_z_scores(own[sensors]) for _, own in table.groupby("series"))
    answers = {OURS: ours.is_anomaly, f"{OURS} score": ours.score, "passed": result.blessed}
    return table[~is_past].assign(**answers, **{ROLLING: z > 4, f"{ROLLING} score": z})


def rolling_z_scores(sensors):
    """What a user would write: each point against the 288 before it. An alarm is a score over 4."""
    before = sensors.shift().rolling(288, min_periods=50)
    return ((sensors - before.mean()) / (before.std() + 1e-9)).abs().max(axis=1).fillna(0)


def rows_of(title, answers, peers, wanted):
    """Every third series took no part in the choice of the method and its constants."""
    tuned = [series for number, series in enumerate(answers) if number % 3 != 2]
    for part, chosen in {"all": answers, "tuned on": tuned, "not tuned on": answers[2::3]}.items():
        found = {name: measures(chosen, name) for name in (OURS, *peers)}
        for measure in (*wanted, "events hit", "false events"):
            others = {name: found[name][measure] for name in peers}
            is_merit = measure not in ("normal rows flagged", "false events")
            yield Row(f"{title}, {part}", measure, found[OURS][measure], others, is_merit)


def measures(answers, name):
    """There is no point adjustment: an event is hit if any alarm falls in it."""
    events = hit = false = 0
    for series in answers:
        is_fault, is_alarm = series.anomaly.to_numpy(bool), series[name].to_numpy(bool)
        numbers = np.cumsum(np.diff(is_fault, prepend=False) & is_fault)
        events, hit = events + numbers.max(), hit + len(set(numbers[is_fault & is_alarm]))
        false += len(set(np.flatnonzero(is_alarm & ~is_fault) // BLOCK_ROWS))
    every = pd.concat(answers)
    is_fault, is_alarm = every.anomaly.to_numpy(bool), every[name].to_numpy(bool)
    precisions = [average_precision_score(s.anomaly, s[f"{name} score"]) for s in answers]
    return {
        "average precision": np.mean(precisions),
        "event F1": 2 * hit / (hit + events + false),
        "events hit": hit,
        "false events": false,
        "row F1": 2 * (is_fault & is_alarm).sum() / (is_fault.sum() + is_alarm.sum()),
        "normal rows flagged": is_alarm[~is_fault].mean(),
    }


CASES = [nab, skab, false_events]
