"""Settings of the whole process that make TensorFlow and TFX load, run and exit sooner."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

UNUSED_IN_RUNS = ("google.cloud.bigquery", "google.cloud.pubsub", "jax", "matplotlib", "pymongo")
"""TensorFlow, Keras and Beam import each of these if it is installed: 8 % of a small run."""

UNUSED_IN_INFERENCE = ("keras.src.optimizers", "googleapiclient")
"""TensorFlow imports these too, which is a third of its loading. A SavedModel needs neither."""

TFX_EXTENSIONS = "tfx.v1.extensions"
"""`tfx.v1` imports it, and it the clients of Vertex AI and BigQuery: a fifth of a small run."""

GC_THRESHOLD = 200_000
"""Importing TFX and tracing graphs make millions of objects that never become garbage.

Collecting at Python's usual rate costs 6 % of a small run.
"""

XLA_FLAGS = "--xla_disable_hlo_passes=tree_reduction_rewriter"
"""That pass splits long sums on a CPU into slow pieces: 13 % of a convolutional training step."""

_owns_process = False


def own_the_process() -> None:
    """Declares that this process runs only diabolo, so that its settings need not be restored."""
    global _owns_process
    _owns_process = True
    speed_up_process()


def speed_up_process() -> None:
    """Changes the garbage collector and XLA for the rest of the process's life."""
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)  # Freeing everything at exit would take a tenth of a small run.
    os.environ.setdefault("XLA_FLAGS", XLA_FLAGS)


@contextmanager
def lean_imports(*also_hidden: str) -> Iterator[None]:
    """Keeps the libraries that are imported in the block from loading what diabolo never uses.

    A library that misses an optional module does without it for good, so modules are hidden only
    after `own_the_process`. In any other process, a later `import tfx.v1` gets the whole of it.
    """
    unused = {*UNUSED_IN_RUNS, *also_hidden} - sys.modules.keys() if _owns_process else ()
    hidden: Any = dict.fromkeys(unused)
    sys.modules.update(hidden)  # Importing a module that is None there raises ImportError.
    stand_in = ModuleType(TFX_EXTENSIONS)
    sys.modules.setdefault(TFX_EXTENSIONS, stand_in)
    try:
        yield
    finally:
        for name in hidden:
            sys.modules.pop(name, None)
        if sys.modules[TFX_EXTENSIONS] is stand_in and not _owns_process:
            _forget_tfx_v1()


def _forget_tfx_v1() -> None:
    """`tfx.v1` only re-exports, so importing it again gives the same classes."""
    for name in [name for name in sys.modules if f"{name}.".startswith("tfx.v1.")]:
        del sys.modules[name]
    if "tfx" in sys.modules:
        vars(sys.modules["tfx"]).pop("v1", None)


@contextmanager
def rare_collections() -> Iterator[None]:
    """Runs the garbage collector less often in the block."""
    thresholds = gc.get_threshold()
    gc.set_threshold(GC_THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
