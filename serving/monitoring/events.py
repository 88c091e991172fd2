"""Merges a file's alarms into events."""

from typing import Any

import numpy as np
import pandas as pd

from ...readers.batch import Batch
from ...readers.series.clock import time_format
from ...readers.series.points import ENTITY, TIME
from ...readers.writing.restoring import keyed
from ...schemas.dataset import Dataset
from ...schemas.serving_options import MonitorOptions
from ..model_version import ModelVersion
from . import spells
from .answers import NO_DATA, answers, scored_points
from .detector import Scores
from .fleet import Fleet
from .spells import SILENT

AT_PEAK = ["score", "reason_1", "reason_2", "reason_3", "note"]


def find_events(version: ModelVersion, data: Any, options: MonitorOptions) -> dict[str, np.ndarray]:
    """The columns of `diabolo events`, in the order of their starts. Only alarms are kept."""
    fleet, dataset = Fleet(version, options), version.manifest.dataset
    alarms: list[Any] = []
    latest: Any = None
    for points, scores, _ in scored_points(fleet, version, data):
        table = _table(points, scores, dataset)
        both: Any = pd.concat([latest, table], ignore_index=True)
        # A silence began at the point before the one that ends it.
        before = both.groupby(ENTITY)["end"].shift()
        both["start"] = both["end"].where(both["note"] != SILENT, before)
        alarms.append(both.tail(len(table)).query("is_anomaly"))
        latest = both.drop_duplicates(ENTITY, keep="last")
    every: Any = pd.concat([*alarms, _silent_to_the_end(fleet, latest)], ignore_index=True)
    events = every.groupby([ENTITY, every.groupby(ENTITY)["starts_event"].cumsum()])
    order = np.argsort(events[TIME].first().to_numpy(), kind="stable")
    peaks = every.loc[events["score"].idxmax().to_numpy()]
    times = {"start": events["start"].first(), "end": events["end"].last(), "peak": peaks["end"]}
    columns = times | {name: peaks[name] for name in AT_PEAK}
    keys = {name: peaks["key"]} if (name := dataset.reading.sequence) else {}
    return {name: np.asarray(cells)[order] for name, cells in keyed(keys, columns).items()}


def _table(points: Batch, scores: Scores, dataset: Dataset) -> pd.DataFrame:
    found, reading = answers(points, scores, dataset).tensors, dataset.reading
    times = points.keys.get(reading.order_by or "", points.tensors[TIME])
    if (name := time_format(dataset).time_column) in points.keys:
        times = np.char.add(np.char.add(times.astype(str), " "), points.keys[name].astype(str))
    columns = {name: points.tensors[name] for name in (ENTITY, TIME)}
    columns |= {name: found[name] for name in (*AT_PEAK, "is_anomaly")}
    key = points.keys.get(reading.sequence or "", points.tensors[ENTITY])
    return pd.DataFrame(columns | {"key": key, "end": times, "starts_event": scores.starts_event})


def _silent_to_the_end(fleet: Fleet, latest: Any) -> Any:
    """An event for each entity that stopped while others went on."""
    silences = fleet.silent(now := fleet.latest_time())
    overruns = np.array([silence / allowed for silence, allowed in silences.values()])
    stopped = latest.set_index(ENTITY).loc[list(silences)].reset_index()
    stopped["start"], stopped["end"] = (
        stopped["end"],
        latest["end"][(latest[TIME] - max(now, 0)).abs().idxmin()],
    )
    stopped["score"] = spells.scores(overruns, fleet.detector.threshold)
    reasons = {"reason_1": NO_DATA, "reason_2": "", "reason_3": ""}
    return stopped.assign(**reasons, note=SILENT, starts_event=True)
