"""What the benchmarks share: a row of results, a timed process, and the runner."""

import argparse
import importlib
import os
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
DIABOLO = Path(sys.executable).with_name("diabolo")
PEER_PYTHON = ROOT / ".tools/peers/bin/python"
"""Has PyTorch and PyOD, which TFX's pins leave no room for. `make peers` sets it up."""
HEADER = "| case | unit | diabolo | peers | ratio | peak MB |\n" + "| --- " * 6 + "|"


class Row(NamedTuple):
    case: str
    unit: str
    ours: float
    peers: dict[str, float]
    more_is_better: bool = False
    megabytes: float | None = None
    """Our peak memory."""

    @property
    def ratio(self):
        """Against the best peer. Over 1 is in our favour."""
        values = self.peers.values()
        return self.ours / max(values) if self.more_is_better else min(values) / self.ours

    def __str__(self):
        peers = "; ".join(f"{name} {_figure(value)}" for name, value in self.peers.items())
        ratio = f"{self.ratio:.2f}" if self.peers else ""
        memory = f"{self.megabytes:,.0f}" if self.megabytes else ""
        return (
            f"| {self.case} | {self.unit} | {_figure(self.ours)} | {peers} | {ratio} | {memory} |"
        )


class Timed(NamedTuple):
    seconds: float
    megabytes: float
    output: str


_LAUNCHER = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - began, usage.ru_maxrss / 1024, file=sys.stderr)
sys.exit(status != 0)
"""


def timed(*command):
    """Runs a command to its end. The memory is the peak of its largest process.

    Linux counts a parent's peak as its child's too, so a small process stands between.
    """
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launch, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr[-3000:]}")
    return Timed(*map(float, done.stderr.split()[-2:]), done.stdout)


def main(package):
    """Runs the `CASES` of a package's modules: functions of (data, scratch) that yield rows."""
    os.environ.setdefault("NO_GCE_CHECK", "true")
    cases = {
        case.__name__: case
        for module in pkgutil.iter_modules(importlib.import_module(package).__path__)
        if module.name != "__main__"
        for case in getattr(importlib.import_module(f"{package}.{module.name}"), "CASES", ())
    }
    parser = argparse.ArgumentParser(prog=f"python -m {package}")
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("cases", nargs="*", help=f"default: all of {', '.join(cases)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(cases):
        parser.error(f"there is no case {unknown.pop()}")

    print(HEADER)
    for name in arguments.cases or cases:
        with tempfile.TemporaryDirectory() as scratch:
            for row in cases[name](arguments.data.resolve(), Path(scratch)):
                print(row, flush=True)


def _figure(value):
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
