"""Processes that share the data steps with this one. Each imports TFX once, for all the steps."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

Process = subprocess.Popen[bytes]

PROGRAM = f"""
import sys
sys.path[:] = filter(None, sys.path)
from {__package__}.start_up import lean_imports, own_the_process
own_the_process()
with lean_imports():
    from {__package__} import process_runner
    process_runner.load_steps()
process_runner.take_orders()
"""
"""Without the current folder on its path, where a user's script could pass for a module."""

running: list[Process] = []


def cores_each(processes: int) -> int:
    """The threads of BLAS spin while they wait, which takes the cores of the other processes."""
    return max((os.cpu_count() or 1) // processes, 1)


@contextmanager
def started(processes: int) -> Iterator[None]:
    """So many, counting this one. Started before TFX loads here, they cost no time."""
    command = [sys.executable, "-c", PROGRAM]
    settings = {"OMP_NUM_THREADS": str(cores_each(processes)), **os.environ}
    before = len(running)
    try:
        while len(running) < processes - 1:
            process = subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=2, env=settings)
            running.append(process)
        yield
    finally:
        while len(running) > before:
            with running.pop() as process:
                process.kill()
