"""A small fleet that works by day, and what is known of its right answers."""

import numpy as np
import pandas as pd

DAY = 96
"""Points, a quarter of an hour apart."""
SCALES = {"web": 1.0, "=db": 1000.0, "edge": 0.001}
NOISE = 1.0
"""Of `cpu`, before its host's scale. `load` follows that noise closely."""


def fleet(days, first_day=0, scales=SCALES, seed=0):
    """By time, a row for each host. `cpu` is 20, and 30 in working hours."""
    random = np.random.default_rng([seed, first_day])
    start = pd.Timestamp("2024-01-01") + pd.Timedelta(days=first_day)
    times = pd.date_range(start, periods=days * DAY, freq="15min")
    is_working = np.asarray((times.hour >= 9) & (times.hour < 18) & (times.dayofweek < 5))
    tables = []
    for host, scale in scales.items():
        noise = random.normal(0, NOISE, len(times))
        cpu, load = (
            20 + 10 * is_working + noise,
            5 + 0.3 * noise + random.normal(0, 0.05, len(noise)),
        )
        tables.append(
            pd.DataFrame({"time": times, "host": host, "cpu": scale * cpu, "load": scale * load})
        )
    return pd.concat(tables).sort_values("time", kind="stable", ignore_index=True)


def rows_from(table, host, time, count=1):
    """The labels of a host's first rows from that time on."""
    return table.index[(table.host == host) & (table.time >= time)][:count]
