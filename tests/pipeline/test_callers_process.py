"""`pipeline.run` leaves the calling process as it found it."""

import json
import os
import subprocess
import sys

import pytest

from support.runs import mixed_table

PROGRAM = """
import gc, json, logging, os, random, signal, sys, threading, warnings
import numpy as np
from diabolo import pipeline

def state():
    hooks = sys.stdout, sys.stderr, sys.excepthook, sys.unraisablehook, threading.excepthook
    return {
        "environment": dict(os.environ),
        "logging": repr((logging.root.level, logging.root.handlers)),
        "warnings": repr((warnings.filters, warnings.showwarning)),
        "signals": repr([signal.getsignal(number) for number in signal.Signals]),
        "gc": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "random": hash((random.getstate(), np.random.get_state()[1].tobytes())),
        "hooks": repr(hooks),
        "standard error": os.fstat(2).st_ino,
        "program": repr((sys.argv, os.getcwd())),
    }

logging.basicConfig(level=logging.ERROR)
logging.captureWarnings(True)
run = pipeline.run
before = state()
run("table.csv", id="id", model="linear", epochs=1, force=True)
print(json.dumps([before, state()]))

from tfx.dsl.io.filesystem_registry import DEFAULT_FILESYSTEM_REGISTRY as registry
assert "diabolo" not in registry.get_filesystem_for_scheme("gs://").__module__
assert None not in sys.modules.values()
assert not {"tfx.v1", "tfx.v1.extensions"} & sys.modules.keys()
for name in ("absl", "diabolo"):
    assert not logging.getLogger(name).isEnabledFor(logging.INFO)
for logger in logging.root.manager.loggerDict.values():
    for handler in getattr(logger, "handlers", ()):
        assert "diabolo" not in type(handler).__module__
        assert not getattr(getattr(handler, "stream", None), "closed", False), logger
"""


@pytest.mark.slow
def test_the_process_is_the_same_after_a_run(tmp_path):
    """In a new process, since much of the harm would be done while TFX is first imported."""
    mixed_table(100).to_csv(tmp_path / "table.csv", index=False)
    # TFX would take `-v` for a flag of its own.
    command = [sys.executable, "-c", PROGRAM, "-v"]
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("TF_", "XLA_"))
    }
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=environment)
    assert done.returncode == 0, done.stderr
    before, after = json.loads(done.stdout)
    assert after == before
