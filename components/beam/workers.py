"""Processes that share the data steps with this one. Each imports TFX once, for all the steps."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_info

Process = subprocess.Popen[bytes]

PROGRAM = f"""
import sys
sys.path[:] = filter(None, sys.path)
from diabolo.components.start_up import lean_imports, own_the_process
own_the_process()
with lean_imports():
    from {__package__} import process_runner
    process_runner.load_steps()
process_runner.take_orders()
"""
"""Without the current folder on its path, where a user's script could pass for a module."""

running: list[Process] = []


def threads_each(processes: int) -> int:
    """A share of BLAS's threads. They spin as they wait, which takes cores from other processes."""
    alone = min((pool["num_threads"] for pool in threadpool_info()), default=1)
    return max(alone // processes, 1)


@contextmanager
def started(processes: int) -> Iterator[None]:
    """So many, counting this one. Started before TFX loads here, they cost no time."""
    command = [sys.executable, "-c", PROGRAM]
    before = len(running)
    try:
        while len(running) < processes - 1:
            settings = os.environ | {"OMP_NUM_THREADS": str(threads_each(processes))}
            process = subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=2, env=settings)
            running.append(process)
        yield
    finally:
        while len(running) > before:
            with running.pop() as process:
                process.kill()
