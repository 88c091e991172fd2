"""A live monitor's points a second through each interface, and its memory over ten million."""

import time
from pathlib import Path

import numpy as np
import pandas as pd

from diabolo import pipeline
from diabolo.serving import Client, Monitor, load

from ..support.harness import DIABOLO, Row, timed
from ..support.series import fleet
from ..support.serving_load import serving

ENTITIES, SENSORS, HISTORY = 1000, 4, 400
TICKS, SOAK_TICKS, SOAK_STEP = 200, 10_000, 20


def live_monitor(data, scratch):
    fleet(ENTITIES, SENSORS, HISTORY).to_csv(scratch / "past.csv", index=False)
    began = time.perf_counter()
    pipeline.run(scratch / "past.csv", goal="monitor", sequence="host", workspace=scratch)
    yield Row(f"a run on {ENTITIES * HISTORY:,} points", "s", time.perf_counter() - began, {})

    later = fleet(ENTITIES, SENSORS, TICKS, HISTORY)
    ticks = [later[at : at + ENTITIES] for at in range(0, len(later), ENTITIES)]
    peers = {"pandas": rate(rolling_z_score(), ticks[:100])}
    with serving(scratch) as addresses, Client(addresses["grpc"]) as client:
        for name, model in {"Monitor": load(scratch), "Monitor, over gRPC": client}.items():
            ours = rate(Monitor(model).update, ticks)
            yield Row(f"{name}, a tick a call", "points/s", ours, peers, more_is_better=True)
            ours = rate(Monitor(model).update, later[:500].to_dict("records"), each=1)
            yield Row(f"{name}, a point a call", "points/s", ours, {})

    later.to_csv(scratch / "later.csv", index=False)
    commands = {
        "watch": f"{DIABOLO} watch -w {scratch} < {scratch}/later.csv > /dev/null",
        "score": f"{DIABOLO} score {scratch}/later.csv -w {scratch} -o {scratch}/scores.parquet",
    }
    for name, command in commands.items():
        done = timed("sh", "-c", command)
        ours = len(later) / done.seconds
        yield Row(f"diabolo {name}, start to exit", "points/s", ours, {}, megabytes=done.megabytes)

    monitor = Monitor(load(scratch))
    for tick in range(SOAK_STEP, SOAK_TICKS + 1, SOAK_STEP):
        monitor.update(fleet(ENTITIES, SENSORS, SOAK_STEP, HISTORY + tick))
        if tick in (SOAK_TICKS // 10, SOAK_TICKS):
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            yield Row(f"memory after {tick * ENTITIES:,} points", "MB", pages / 256, {})
    events = sum(sample.value for sample in list(monitor.collect())[3].samples)
    yield Row("false events", "in 10,000 points", events / SOAK_TICKS / ENTITIES * 1e4, {})


def rate(update, calls, each=ENTITIES):
    update(calls[0])
    began = time.perf_counter()
    for points in calls[1:]:
        update(points)
    return each * (len(calls) - 1) / (time.perf_counter() - began)


def rolling_z_score(points=32):
    """What a user would write: each host's latest points in a DataFrame, and a z-score."""
    kept = []

    def update(tick):
        tick = tick.drop(columns="time").set_index("host")
        kept[:] = [*kept[-points:], tick]
        before = pd.concat(kept[:-1] or kept).groupby("host")
        return np.abs((tick - before.mean()) / before.std()).max(axis=1) > 4

    return update


CASES = [live_monitor]
