"""From a person's files to a served model."""

from .local import run, run_config
from .result import RunResult

__all__ = ["RunResult", "run", "run_config"]
