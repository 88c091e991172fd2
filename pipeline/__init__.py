"""From a person's files to a served model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .evaluation import evaluate
    from .local.run import run, run_config
    from .result import RunResult

__all__ = ["RunResult", "evaluate", "run", "run_config"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # Only now, so that `diabolo runs` does not load the readers.
    module = ".evaluation" if name == "evaluate" else ".local.run"
    return getattr(import_module(module, __name__), name)
