"""How a caller follows a run."""

from typing import Any


class Watcher:
    """Override what is of interest."""

    def started(self, step: str) -> None: ...

    def trained(self, progress: Any) -> None:
        """Called after each epoch, with the `Progress` of `diabolo.models`."""

    def finished(self, step: str, seconds: float, cached: bool) -> None: ...
