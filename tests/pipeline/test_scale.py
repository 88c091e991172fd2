import json
import subprocess
import sys

import numpy as np
import pytest

from support.runs import DIABOLO

PEAK_OF_CHILD = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the peak is in kilobytes only on Linux")
def test_memory_is_linear_in_the_columns(tmp_path):
    random = np.random.default_rng(0)
    columns = 19_743
    x = random.normal(size=(200, 5)) @ random.normal(size=(5, columns))
    np.save(tmp_path / "wide.npy", (x + 0.1 * random.normal(size=x.shape)).astype(np.float32))
    command = [DIABOLO, "run", "wide.npy", "--epochs", "3", "--code-size", "5"]
    done = subprocess.run(
        [sys.executable, "-c", PEAK_OF_CHILD, *command, "--json"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    result, peak = done.stdout.splitlines()
    assert json.loads(result)["squared_error"]["model"] < 0.01 * columns
    # One float32 covariance matrix would add 1.56 GB to the 1.3 GB that TensorFlow and TFX take.
    assert int(peak) < 2_500_000
