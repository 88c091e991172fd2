"""The data steps on a large CSV file, in two processes and in one."""

import json
import sys
from pathlib import Path

from diabolo.components.start_up import own_the_process
from diabolo.pipeline.local import prepared, tfx_loaded
from diabolo.pipeline.watcher import Watcher
from diabolo.schemas.config import RunConfig

from ..support.harness import Row, timed

ROWS = 5_000_000


def processes(data, scratch):
    from .inference import write_table  # Here, so that the timed processes load none of it.

    write_table(table := scratch / "table.csv", ROWS)
    one, two = (timed(sys.executable, "-m", __name__, table, scratch / n, n) for n in "12")
    steps = [sum(json.loads(done.output).values()) for done in (one, two)]
    peer = f"one process, in {one.megabytes:,.0f} MB,"
    title = f"data steps, {ROWS:,} rows, two processes"
    yield Row(title, "s", steps[1], {peer: steps[0]}, megabytes=two.megabytes)
    yield Row(f"{title}, with start-up and the check", "s", two.seconds, {peer: one.seconds})


def data_steps(table, workspace, count):
    """The seconds of each step from ExampleGen to Baseline, as `diabolo run` takes them."""
    beam = (f"--direct_num_workers={count}",)
    config, watcher = RunConfig(data=table, workspace=Path(workspace), beam=beam), Watcher()
    with prepared(config, watcher) as run, tfx_loaded(config, watcher):
        from diabolo.pipeline.runner import launch

        return launch(run.config, run.digests, run.run_id, watcher, last="Baseline")


CASES = [processes]

if __name__ == "__main__":
    own_the_process()
    print(json.dumps(data_steps(*sys.argv[1:])))
