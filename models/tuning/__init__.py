"""A search for better settings than the defaults, by KerasTuner."""

from .search import BayesianTuner
from .space import changes, with_settings
from .task import TuningTask

__all__ = ["BayesianTuner", "TuningTask", "changes", "with_settings"]
