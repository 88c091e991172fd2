"""The settings of the whole process that a run changes, and gives back when it ends."""

import io
import logging
import os
import random
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr
from pathlib import Path
from typing import TextIO

STANDARD_ERROR = 2


def prepare_for_tensorflow(settings: str) -> None:
    """Sets the variables that TensorFlow and Google's libraries read as they load.

    `settings` is any text that holds the run's addresses and Beam options.
    """
    if not re.search("gs://|DataflowRunner", settings, re.IGNORECASE):
        # Otherwise Google's libraries look for a cloud metadata server, for credentials.
        os.environ.setdefault("NO_GCE_CHECK", "true")
    # TensorFlow leaves oneDNN off on AMD processors, where it trains a third faster.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


@contextmanager
def state_restored() -> Iterator[None]:
    """Restores the environment, the warning filters, and Python's and NumPy's random state.

    Libraries change them too: tf.Transform, for one, sets `TF_USE_LEGACY_KERAS` as it loads.
    """
    import numpy as np

    with ExitStack() as undo, warnings.catch_warnings():
        undo.callback(_set_environment, dict(os.environ))
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())
        yield


def _set_environment(variables: dict[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)


@contextmanager
def logged_to(path: Path) -> Iterator[None]:
    """Sends native code's output, warnings and `logging` to a file. `print` still shows."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as undo:
        # Unbuffered, so that on a full disk closing it has nothing left to fail on.
        raw = path.open("ab", buffering=0)
        file = undo.enter_context(io.TextIOWrapper(raw, "utf-8", write_through=True))
        terminal = undo.enter_context(os.fdopen(os.dup(STANDARD_ERROR), "w", buffering=1))
        if sys.stderr is sys.__stderr__:
            undo.callback(_release, terminal)
            undo.enter_context(redirect_stderr(terminal))
        undo.callback(os.dup2, terminal.fileno(), STANDARD_ERROR)
        os.dup2(file.fileno(), STANDARD_ERROR)

        handler = logging.StreamHandler(file)
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        handler.handleError = lambda record: None  # The run's own error reports a full disk.
        root = logging.getLogger()
        undo.callback(setattr, root, "handlers", root.handlers)
        root.handlers = [handler]
        undo.callback(root.setLevel, root.level)
        root.setLevel(logging.INFO)
        undo.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
        sys.unraisablehook = lambda fault: root.warning("In a finalizer: %r", fault.exc_value)
        undo.callback(setattr, warnings, "showwarning", warnings.showwarning)
        warnings.showwarning = lambda *warning: root.warning(warnings.formatwarning(*warning[:4]))
        yield


def _release(stream: TextIO) -> None:
    """A library that was imported meanwhile may have given its own handler the stream."""
    for logger in list(logging.root.manager.loggerDict.values()):
        for handler in getattr(logger, "handlers", ()):
            if isinstance(handler, logging.StreamHandler) and handler.stream is stream:
                handler.setStream(sys.stderr)
