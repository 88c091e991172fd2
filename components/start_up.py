"""Less time spent loading TensorFlow and TFX, and leaving them. It imports neither."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

EXTRAS = ("google.cloud.bigquery", "google.cloud.pubsub", "jax", "matplotlib", "pymongo")
"""TensorFlow, Keras and Beam import each of these if they can, for features that no run uses.

A library that missed one does without it for good, as KerasTuner would without scikit-learn.
"""

OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""Importing TFX and tracing graphs make millions of objects that are never garbage."""

_is_ours = False


def own_the_process() -> None:
    """For a process that does nothing else, so that no other code can miss an extra."""
    global _is_ours
    _is_ours = True
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Else Python takes two seconds to free it all, just before exit.


@contextmanager
def lean_imports(*also: str) -> Iterator[None]:
    """In a process of our own, what is imported in here finds no extras, nor the modules `also`."""
    hidden: Any = dict.fromkeys({*EXTRAS, *also} - sys.modules.keys() if _is_ours else ())
    sys.modules.update(hidden)  # Importing a module that is None there raises ImportError.
    try:
        yield
    finally:
        for name in hidden:
            sys.modules.pop(name, None)


@contextmanager
def rare_collections() -> Iterator[None]:
    """For a run in the user's own process, which gets its settings back."""
    thresholds = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
