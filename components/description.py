"""What the data is, worked out once however many steps of one process ask. Loads no TensorFlow."""

from functools import lru_cache

from .. import readers
from ..schemas.data_options import DataOptions
from ..schemas.dataset import Dataset


@lru_cache(maxsize=1)
def described(options: DataOptions, digest: str) -> Dataset:
    """`digest` is of the files' content, so that changed files are read afresh."""
    return readers.describe(options)
