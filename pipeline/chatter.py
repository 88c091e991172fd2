"""Sends what TensorFlow, TFX and Beam have to say to a log file."""

import contextlib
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
        file = undo.enter_context(path.open("a", buffering=1, encoding="utf-8"))
        terminal = undo.enter_context(os.fdopen(os.dup(STANDARD_ERROR), "w", buffering=1))
        if sys.stderr is sys.__stderr__:
            undo.enter_context(contextlib.redirect_stderr(terminal))
        undo.callback(os.dup2, terminal.fileno(), STANDARD_ERROR)
        os.dup2(file.fileno(), STANDARD_ERROR)

        handler = logging.StreamHandler(file)
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        root = logging.getLogger()
        undo.callback(root.setLevel, root.level)
        undo.callback(setattr, root, "handlers", root.handlers)
        root.handlers = [handler]
        root.setLevel(logging.INFO)
        undo.callback(logging.captureWarnings, False)
        logging.captureWarnings(True)
        yield
