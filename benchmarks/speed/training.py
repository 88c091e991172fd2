"""Training rows a second, beside Keras's `fit`, a PyTorch loop and the machine's own limit."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor


def training(data, scratch):
    """In a process of its own: the runner's memory would count in the cases that follow."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield from pool.submit(_rows, data, scratch).result()


def _rows(data, scratch):
    # As the command sets it. It speeds `fit` as well.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    from ..support.training_cases import cases

    return list(cases(data, scratch))


CASES = [training]
