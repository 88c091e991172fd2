import os
import resource
import signal
import subprocess
import sys
from types import SimpleNamespace

import keras
import numpy as np
import pytest

from diabolo.models.training.checkpoint import CHECKPOINT_FILE, Checkpoint


def run_at(step, size=50):
    """All that a checkpoint reads from a run, with every number equal to `step`."""
    weights, moments = (keras.Variable(np.full(size, step, np.float32)) for _ in range(2))
    return SimpleNamespace(
        step=step,
        deadline=100.0,
        feed=SimpleNamespace(position=(step, 1)),
        objective=SimpleNamespace(variables=[weights]),
        step_runner=SimpleNamespace(state=[weights, moments]),
    )


def save(folder, step):
    run, checkpoint = run_at(step), Checkpoint(history=[{"validation": step}])
    checkpoint.keep_as_best(step, run.objective.variables)
    checkpoint.save(folder, "key", run)


def resumed(folder, run):
    """The step that it resumes from, once all else is seen to belong to that step."""
    checkpoint = Checkpoint.resume(folder, "key", run)
    assert run.feed.position == (run.step, 1)
    assert all((variable.numpy() == run.step).all() for variable in run.step_runner.state)
    if checkpoint is not None:
        assert checkpoint.history == [{"validation": run.step}]
        assert (checkpoint.best_values[0] == run.step).all()
    return run.step


def test_a_write_that_stops_at_any_byte_leaves_the_checkpoint_before(tmp_path):
    save(tmp_path, 1)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in range(0, (tmp_path / CHECKPOINT_FILE).stat().st_size, 97):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            save(tmp_path, 2)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert os.listdir(tmp_path) == [CHECKPOINT_FILE]
        assert resumed(tmp_path, run_at(0)) == 1
    save(tmp_path, 2)
    assert resumed(tmp_path, run_at(0)) == 2


KILLED_WHILE_SAVING = """
import os, resource, runpy, signal, sys, pathlib
save = runpy.run_path(sys.argv[1])["save"]
resource.setrlimit(resource.RLIMIT_FSIZE, (700, 700))
signal.signal(signal.SIGXFSZ, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
save(pathlib.Path(sys.argv[2]), 2)
"""


@pytest.mark.slow
def test_a_kill_in_the_middle_of_a_write_leaves_the_checkpoint_before(tmp_path):
    save(tmp_path, 1)
    command = [sys.executable, "-c", KILLED_WHILE_SAVING, __file__, tmp_path]
    assert subprocess.run(command, capture_output=True).returncode == -signal.SIGKILL
    assert len(os.listdir(tmp_path)) == 2
    assert resumed(tmp_path, run_at(0)) == 1
    save(tmp_path, 3)
    assert os.listdir(tmp_path) == [CHECKPOINT_FILE]


def test_a_damaged_checkpoint_is_passed_over_and_changes_nothing(tmp_path):
    save(tmp_path, 1)
    whole, outcomes = (tmp_path / CHECKPOINT_FILE).read_bytes(), []
    for place in range(0, len(whole), 23):
        (tmp_path / CHECKPOINT_FILE).write_bytes(whole[:place])
        assert resumed(tmp_path, run_at(0)) == 0
        flipped = whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]
        (tmp_path / CHECKPOINT_FILE).write_bytes(flipped)
        outcomes.append(resumed(tmp_path, run_at(0)))
    # A few of an archive's bytes, such as its dates, mean nothing.
    assert outcomes.count(0) > 0.7 * len(outcomes)


def test_a_checkpoint_of_other_shapes_is_passed_over(tmp_path):
    save(tmp_path, 1)
    assert resumed(tmp_path, run_at(0, size=49)) == 0


def test_nothing_in_a_checkpoint_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    save(tmp_path, 1)
    with np.load(tmp_path / CHECKPOINT_FILE) as saved:
        arrays = dict(saved) | {"arr_0": np.array([Trap()])}
    np.savez(tmp_path / CHECKPOINT_FILE, **arrays)
    assert resumed(tmp_path, run_at(0)) == 0
    assert not (tmp_path / "sprung").exists()
