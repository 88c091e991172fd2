"""How a long job tells of its progress."""

from collections.abc import Callable

Progress = Callable[[str], None]
"""It is called with a few words on how far the job has come."""


def silent(words: str) -> None:
    """A `Progress` that shows nothing."""
