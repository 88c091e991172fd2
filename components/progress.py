"""How the Trainer and the Tuner report their progress."""

import logging
from typing import Any


def log_progress(progress: Any) -> None:
    """The local runner passes these records on to its progress bar."""
    logging.getLogger(__name__).info("%s", progress, extra={"progress": progress})
