"""Made-up series that hold no fault."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

NORMAL_SERIES = {
    "white noise": lambda random, day: random.normal(size=len(day)),
    "a daily wave": lambda random, day: 8 * np.sin(2 * np.pi * day) + random.normal(size=len(day)),
    "slow noise": lambda random, day: lfilter([1], [1, -0.95], random.normal(size=len(day))),
    "heavy tails": lambda random, day: random.standard_t(4, len(day)),
    "counts by day": lambda random, day: random.poisson(50 + 45 * np.sin(2 * np.pi * day)),
    "rare errors": lambda random, day: random.poisson(0.01, len(day)),
    "a random walk": lambda random, day: random.normal(size=len(day)).cumsum(),
    "a machine's cycle": lambda random, day: (
        (day * 288 % 77 < 9) * 20 + random.normal(size=len(day))
    ),
}


def normal_series(kind, points, seed=7):
    times = pd.date_range("2024-01-01", periods=points, freq="5min")
    values = NORMAL_SERIES[kind](np.random.default_rng(seed), np.arange(points) / 288)
    return pd.DataFrame({"time": times, "value": values})


def fleet(entities, sensors, ticks, first_tick=0):
    """A point a minute from each entity, tick by tick. Each entity has its own scale."""
    numbers = np.tile(np.arange(entities), ticks)
    minutes = np.arange(first_tick, first_tick + ticks).repeat(entities)
    noise = np.random.default_rng(first_tick).normal(size=(len(numbers), sensors))
    table = pd.DataFrame((noise + 10) * (1 + numbers[:, None])).add_prefix("sensor_")
    names = np.array([f"host-{number}" for number in range(entities)], object)
    return table.assign(time=np.datetime64("2024-01-01T00:00") + minutes, host=names[numbers])
