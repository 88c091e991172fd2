"""Moved to `compat.start_up`."""

from ..compat.start_up import lean_imports, own_the_process

__all__ = ["lean_imports", "own_the_process"]
