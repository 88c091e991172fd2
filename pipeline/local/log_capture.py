"""Moved to `process_state`."""

from .process_state import logged_to

__all__ = ["logged_to"]
