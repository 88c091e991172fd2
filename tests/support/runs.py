"""A small table with one of everything, and the command as a person runs it."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

DIABOLO = str(Path(sys.executable).with_name("diabolo"))
SENTINEL = -200


@dataclass(frozen=True)
class TableRun:
    workspace: Path
    data: Path
    arguments: list[str]
    """Those of the command, without its workspace."""
    result: dict
    """What `--json` printed."""
    messages: str


def diabolo(*arguments, **options):
    command = [DIABOLO, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def mixed_table(rows=600, seed=0):
    """Points on a curved surface, with categories, dates, gaps, a sentinel, an id and a label."""
    random = np.random.default_rng(seed)
    u, v = random.uniform(-1, 1, (2, rows))
    table = pd.DataFrame(
        {
            "id": [f"row-{number}" for number in range(rows)],
            "Body Mass (g)": (4000 + 800 * u).round(1),
            "length": (40 + 5 * v).round(3),
            "depth": (np.sin(3 * u) + v**2).round(4),
            "sensor": (100 * u * v).round(2),
            "size": np.select([u < -0.3, u < 0.3], ["small", "medium"], "large"),
            "island": np.where(v > 0, "Dream", "Biscoe"),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta((180 * (v + 1)).round(), "D"),
            "label": np.where(u + v > 0, "a", "b"),
        }
    )
    table.loc[random.random(rows) < 0.05, "sensor"] = SENTINEL
    table.loc[random.random(rows) < 0.05, "length"] = np.nan
    table.loc[random.random(rows) < 0.05, "island"] = ""
    return table
