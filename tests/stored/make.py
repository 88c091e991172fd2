"""Writes this release's archive: a table, a workspace of two versions and an index, and answers.

A second workspace holds a monitor, whose profiles later code must go on reading alike.

usage: python tests/stored/make.py
"""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).resolve().parent
RUN = "run --id id --goal detect --code-size 2 --bits 8 --epochs 3 --set body.hidden=[8] --force"
COMMANDS = [
    f"{RUN} --seed 0",
    f"{RUN} --seed 1",
    "index",
    "encode -o codes.csv",
    "score -o scores.csv",
    "search -k 3 -o matches.csv",
]
MONITOR_COMMANDS = ["run --goal monitor --epochs 3 --force", "score -o alarms.csv"]

with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    a, b = np.random.default_rng(0).uniform(-1, 1, (120, 2)).T
    columns = {"id": [f"r{n}" for n in range(120)], "a": a, "b": b, "c": np.sin(3 * a), "d": a * b}
    table = pd.DataFrame(columns).assign(size=np.where(a > 0, "big", "small"))
    table.round(3).to_csv("table.csv", index=False)
    diabolo = Path(sys.executable).with_name("diabolo")
    for command in COMMANDS:
        subprocess.run([diabolo, *command.split(), "table.csv", "-w", "workspace"], check=True)

    times = pd.date_range("2024-01-01", periods=300, freq="60min")
    load = 5 * np.sin(np.arange(300) * np.pi / 12) + np.random.default_rng(0).normal(size=300)
    load[285] += 10
    pd.DataFrame({"time": times, "load": load.round(3)}).to_csv("series.csv", index=False)
    for command in MONITOR_COMMANDS:
        subprocess.run([diabolo, *command.split(), "series.csv", "-w", "monitor"], check=True)
    for path in set(Path("monitor").iterdir()) - {Path("monitor/serving")}:
        shutil.rmtree(path) if path.is_dir() else path.unlink()

    # The logs and the reports' scripts are large, and nothing reads them again.
    shutil.rmtree("workspace/logs")
    for report in Path().rglob("*.html"):
        report.write_text(re.sub(r"(?s)<script.*?</script>", "", report.read_text()))
    # A name of the same length leaves the database whole.
    for path in [Path("workspace/metadata.sqlite"), *Path().rglob("*.html")]:
        elsewhere = "/example".ljust(len(folder), "_")
        path.write_bytes(path.read_bytes().replace(folder.encode(), elsewhere.encode()))
    with tarfile.open(HERE / f"{version('diabolo')}.tar.xz", "w:xz") as archive:
        for name in sorted(os.listdir()):
            archive.add(name)
