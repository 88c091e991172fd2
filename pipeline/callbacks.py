"""How a caller follows a run."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any


class Watcher:
    """Override what is of interest."""

    def started(self, step: str) -> None: ...

    def trained(self, progress: Any) -> None:
        """Called after each epoch, with the `Progress` of `diabolo.models`."""

    def finished(self, step: str, seconds: float, cached: bool) -> None: ...


@contextlib.contextmanager
def step(name: str, watcher: Watcher) -> Iterator[None]:
    watcher.started(name)
    began = time.perf_counter()
    yield
    watcher.finished(name, time.perf_counter() - began, cached=False)
