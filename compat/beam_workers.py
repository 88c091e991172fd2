"""The worker processes of `beam_runner`. They start, and import TFX, before this process does."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_info

Process = subprocess.Popen[bytes]

PROGRAM = """
import sys
sys.path[:] = filter(None, sys.path)  # A script in the current folder could pass for a module.
from diabolo.compat.start_up import lean_imports, own_the_process
own_the_process()
with lean_imports():
    import diabolo.pipeline.definition
    from diabolo.compat.beam_runner import serve_jobs
serve_jobs()
"""

running: list[Process] = []


def threads_per_process(processes: int) -> int:
    """A share of BLAS's threads. They spin as they wait, which takes cores from other processes."""
    threads = min((pool["num_threads"] for pool in threadpool_info()), default=1)
    return max(threads // processes, 1)


@contextmanager
def started(processes: int) -> Iterator[None]:
    """Keeps that many processes running in the block, counting this one and any that already do."""
    command = [sys.executable, "-c", PROGRAM]
    before = len(running)
    try:
        while len(running) < processes - 1:
            settings = os.environ | {"OMP_NUM_THREADS": str(threads_per_process(processes))}
            process = subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=2, env=settings)
            running.append(process)
        yield
    finally:
        while len(running) > before:
            with running.pop() as process:
                process.kill()
