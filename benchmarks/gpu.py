"""Training on a GPU, with `models/` on JAX. It needs no TensorFlow.

`speed` sets rows a second beside a CUDA-graph PyTorch loop. Its rows are random, since the time
does not follow them. Each other case trains the default model on a data set, and gives its error.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from .support.harness import HEADER, Row


def main():
    # Otherwise JAX takes most of the GPU's memory from PyTorch.
    os.environ.update(KERAS_BACKEND="jax", XLA_PYTHON_CLIENT_PREALLOCATE="false")
    from .support.default_error import DATA_SETS, default_errors

    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"speed (default), {', '.join(DATA_SETS)}")
    parser.add_argument("--data", type=Path, help="the folder of data sets")
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu", help="cpu: a trial")
    parser.add_argument("--torch-python", default=sys.executable, help="a Python with PyTorch")
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--rows", type=int, default=60_000)
    given = parser.parse_args()
    if unknown := set(given.cases) - {"speed", *DATA_SETS}:
        parser.error(f"there is no case {unknown.pop()}")
    if DATA_SETS.keys() & given.cases and not given.data:
        parser.error("every case but speed needs --data")

    print(HEADER)
    for case in given.cases or ["speed"]:
        rows = speeds(given) if case == "speed" else default_errors(case, given.data, given.device)
        for row in rows:
            print(row, flush=True)


def speeds(given):
    from .support.training_rate import (
        DEEP,
        PIXELS,
        SHALLOW,
        dense,
        name_of,
        rate_of,
        started,
        torch_rate,
    )

    x = np.random.default_rng(0).random((given.rows, 784), np.float32)
    device, peer = ("cuda", "PyTorch, CUDA graph") if given.device == "gpu" else ("cpu", "PyTorch")
    for sizes in (SHALLOW, DEEP):
        ours = rate_of(started(x, PIXELS, device=given.device, **dense(sizes)), given.seconds)
        with tempfile.TemporaryDirectory() as scratch:
            theirs = torch_rate(given.torch_python, x, sizes, device, given.seconds, Path(scratch))
        yield Row(name_of(sizes), "rows/s", ours, {peer: theirs}, more_is_better=True)


if __name__ == "__main__":
    main()
