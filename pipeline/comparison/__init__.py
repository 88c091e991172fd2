"""Presets, code sizes and classical methods, side by side on one run's splits."""

from .local import compare

__all__ = ["compare"]
