"""Moved to `process_state`."""

from .process_state import prepare_for_tensorflow

__all__ = ["prepare_for_tensorflow"]
