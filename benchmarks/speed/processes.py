"""The data steps on a large CSV file, in two processes and in one."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np

from diabolo.compat.start_up import own_the_process
from diabolo.pipeline.callbacks import RunCallback
from diabolo.pipeline.local.run import prepared, tfx_loaded
from diabolo.schemas.config import RunConfig

from ..support.harness import Row, timed

ROWS = 5_000_000
ROUNDS = 3


def processes(data, scratch):
    from .inference import write_table  # Here, so that the timed processes load none of it.

    write_table(table := scratch / "table.csv", ROWS)
    rounds = [[measured(table, scratch / "run", n) for n in (1, 2)] for _ in range(ROUNDS)]
    (one, whole_one, memory_one), (two, whole_two, memory_two) = np.median(rounds, axis=0)
    peer = f"one process, in {memory_one:,.0f} MB,"
    title = f"data steps, {ROWS:,} rows, two processes"
    yield Row(title, "s", two, {peer: one}, megabytes=memory_two)
    yield Row(f"{title}, with start-up and the check", "s", whole_two, {peer: whole_one})


def measured(table, workspace, count):
    """The steps' seconds, the whole process's, and its peak memory."""
    done = timed(sys.executable, "-m", __name__, table, workspace, count)
    shutil.rmtree(workspace)
    return sum(json.loads(done.output).values()), done.seconds, done.megabytes


def data_steps(table, workspace, count):
    """The seconds of each step from ExampleGen to Baseline, as `diabolo run` takes them."""
    beam = (f"--direct_num_workers={count}",)
    config, callback = RunConfig(data=table, workspace=Path(workspace), beam=beam), RunCallback()
    with prepared(config, callback) as run, tfx_loaded(config, callback):
        from diabolo.pipeline.local.runner import launch

        return launch(run.config, run.digests, run.run_id, callback, last="Baseline")


CASES = [processes]

if __name__ == "__main__":
    own_the_process()
    print(json.dumps(data_steps(*sys.argv[1:])))
