"""What the data is, worked out once however many steps of one process ask. Loads no TensorFlow."""

from functools import lru_cache
from typing import NamedTuple

from .. import readers
from ..schemas.data_options import DataOptions
from ..schemas.dataset import Dataset
from ..schemas.errors import InputError
from ..storage.locations import location
from ..storage.versions import read_manifest


class Description(NamedTuple):
    """The data's features, and the options to read it with."""

    options: DataOptions
    """With the rules that were kept from the served version."""
    dataset: Dataset


def describe_data(options: str, digest: str, served: str = "") -> Description:
    """Takes `DataOptions` as JSON, and the files' digest so that changed ones are read afresh.

    `served` is the folder of a version. If the data has its features, it is read by its rules.
    """
    if not served:
        return _plain(options, digest)
    as_read = read_manifest(location(served)).dataset.with_encoders({})
    return _as_served(options, digest, as_read.model_dump_json())


@lru_cache(maxsize=1)
def _plain(options: str, digest: str) -> Description:
    given = DataOptions.model_validate_json(options)
    dataset = readers.describe(given)
    return Description(
        given, dataset.model_copy(update={"named": readers.named_columns(given, dataset)})
    )


@lru_cache(maxsize=1)
def _as_served(options: str, digest: str, served: str) -> Description:
    given, old = DataOptions.model_validate_json(options), Dataset.model_validate_json(served)
    try:
        plain = _plain(options, digest)
    except InputError:
        # The served rules may settle what is in doubt.
        if (kept := readers.describe_as(old, given, None)) is None:
            raise
        return Description(*kept)
    return Description(*readers.describe_as(old, given, plain.dataset) or plain)
