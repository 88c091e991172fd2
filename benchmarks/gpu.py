"""Training rows a second on a GPU, with `models/` on JAX, beside a CUDA-graph PyTorch loop.

It needs neither TensorFlow nor data: the rows are random, since the time does not follow them.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from .support.harness import Row


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu", help="cpu: a trial")
    parser.add_argument("--torch-python", default=sys.executable, help="a Python with PyTorch")
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--rows", type=int, default=60_000)
    given = parser.parse_args()
    # Otherwise JAX takes most of the GPU's memory from PyTorch.
    os.environ.update(KERAS_BACKEND="jax", XLA_PYTHON_CLIENT_PREALLOCATE="false")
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
    print(f"On {given.device}, at batch 256: case, unit, diabolo, peer, ratio")
    for sizes in (SHALLOW, DEEP):
        ours = rate_of(started(x, PIXELS, device=given.device, **dense(sizes)), given.seconds)
        with tempfile.TemporaryDirectory() as scratch:
            theirs = torch_rate(given.torch_python, x, sizes, device, given.seconds, Path(scratch))
        print(Row(name_of(sizes), "rows/s", ours, {peer: theirs}, more_is_better=True), flush=True)


if __name__ == "__main__":
    main()
