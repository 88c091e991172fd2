"""Times `diabolo run` beside a pipeline of stock TFX parts, at 10 epochs each.

usage: whole_run.py [--repeats N] [CSV ...]
A CSV must be clean and have a numeric column `label`. Without one, it takes scikit-learn's
breast-cancer table (Wolberg, Street and Mangasarian; UCI, CC BY 4.0).
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sklearn.datasets import load_breast_cancer

DIABOLO = str(Path(sys.executable).with_name("diabolo"))
PEER = str(Path(__file__).parent / "peers" / "stock_tfx.py")
EPOCHS = "10"


def measured(command, stdout=None):
    """Seconds from start to exit, and peak resident megabytes."""
    with tempfile.TemporaryFile() as output:
        began = time.perf_counter()
        process = subprocess.Popen(
            command,
            stdout=stdout or output,
            stderr=output,
            env=os.environ | {"NO_GCE_CHECK": "true"},
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        if status:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read().decode()[-2000:]}")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def one_round(table):
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        data.mkdir()
        copy = shutil.copy(table, data)
        ours = [DIABOLO, "run", copy, "--label", "label", "--epochs", EPOCHS, "-w", f"{scratch}/w"]
        return {
            "stock TFX": measured([sys.executable, PEER, data, f"{scratch}/peer", EPOCHS]),
            "diabolo": measured(ours),
            "diabolo, rerun": measured(ours),
        }


def report(table, repeats):
    rounds = [one_round(table) for _ in range(repeats)]
    print(f"\n{table.name}, median of {repeats}\n{'':16}{'seconds':>8}{'peak MB':>9}{'speed':>7}")
    peer = statistics.median(round_["stock TFX"][0] for round_ in rounds)
    for name in rounds[0]:
        seconds, memory = map(statistics.median, zip(*(r[name] for r in rounds), strict=True))
        print(f"{name:16}{seconds:8.1f}{memory:9.0f}{peer / seconds:6.2f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        default = Path(folder, "breast_cancer.csv")
        frame = load_breast_cancer(as_frame=True).frame.rename(columns={"target": "label"})
        frame.rename(columns=lambda name: name.replace(" ", "_")).to_csv(default, index=False)
        for path in arguments.tables or [default]:
            report(path, arguments.repeats)
