"""What TensorFlow and Google's libraries read from the environment as they load."""

import os
import re


def prepare_for_tensorflow(settings: str) -> None:
    """`settings` is any text that holds the run's addresses and Beam options."""
    if not re.search("gs://|DataflowRunner", settings, re.IGNORECASE):
        # Otherwise Google's libraries look for a cloud metadata server, for credentials.
        os.environ.setdefault("NO_GCE_CHECK", "true")
    # TensorFlow leaves oneDNN off on AMD processors, where it trains a third faster.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
