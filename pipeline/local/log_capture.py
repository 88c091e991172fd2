"""Sends what TensorFlow, TFX and Beam have to say to a log file."""

import contextlib
import io
import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path

STANDARD_ERROR = 2


@contextlib.contextmanager
def logged_to(path: Path) -> Iterator[None]:
    """Covers native code, warnings and `logging`. What the caller prints itself still shows."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as undo:
        # Unbuffered, so that on a full disk closing it has nothing left to fail on.
        raw = path.open("ab", buffering=0)
        file = undo.enter_context(io.TextIOWrapper(raw, "utf-8", write_through=True))
        terminal = undo.enter_context(os.fdopen(os.dup(STANDARD_ERROR), "w", buffering=1))
        if sys.stderr is sys.__stderr__:
            undo.enter_context(contextlib.redirect_stderr(terminal))
        undo.callback(os.dup2, terminal.fileno(), STANDARD_ERROR)
        os.dup2(file.fileno(), STANDARD_ERROR)

        handler = logging.StreamHandler(file)
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        handler.handleError = lambda record: None  # A full disk is told once, by the run's error.
        root = logging.getLogger()
        undo.callback(root.setLevel, root.level)
        undo.callback(setattr, root, "handlers", root.handlers)
        root.handlers = [handler]
        root.setLevel(logging.INFO)
        undo.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
        sys.unraisablehook = lambda fault: root.warning("In a finalizer: %r", fault.exc_value)
        undo.callback(logging.captureWarnings, False)
        logging.captureWarnings(True)
        yield
