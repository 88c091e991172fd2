"""What the data is, worked out once however many steps of one process ask. Loads no TensorFlow."""

from functools import lru_cache

from .. import readers
from ..schemas.data_options import DataOptions
from ..schemas.dataset import Dataset


@lru_cache(maxsize=1)
def described(options: str, digest: str) -> Dataset:
    """Takes `DataOptions` as JSON, and the files' digest so that changed ones are read afresh."""
    return readers.describe(DataOptions.model_validate_json(options))
