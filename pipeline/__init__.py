"""From a person's files to a served model."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .local.run import run, run_config
    from .result import RunResult

__all__ = ["RunResult", "run", "run_config"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .local import run  # Only now, so that `diabolo runs` does not load the readers.

    return getattr(run, name)
