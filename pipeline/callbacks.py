"""How a caller follows a run."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any


class RunCallback:
    """Is called as a run goes on. Each method does nothing unless it is overridden."""

    def started(self, step: str) -> None:
        """Called before each step: a TFX component, or a stage such as "Checking the data"."""

    def trained(self, progress: Any) -> None:
        """Called after each epoch, with the `Progress` of `diabolo.models`."""

    def finished(self, step: str, seconds: float, cached: bool) -> None:
        """Called after each step that succeeds. `cached` is whether it reused earlier outputs."""


@contextmanager
def step(name: str, callback: RunCallback | None) -> Iterator[None]:
    """Reports the block as one step."""
    callback = callback or RunCallback()
    callback.started(name)
    began = time.perf_counter()
    yield
    callback.finished(name, time.perf_counter() - began, cached=False)


def waiting(callback: RunCallback | None) -> AbstractContextManager[None]:
    """The step that `Workspace.locked` reports while another command holds the workspace."""
    return step("Waiting for another run", callback)
