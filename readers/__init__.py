"""Reads users' files into typed batches, and writes results back. Nothing here uses TensorFlow.

`sources` opens the files, `formats` turns them into frames, `cells` parses the columns and
`batching` makes tensors of them. `schema_inference` decides what each column is, `splitting`
decides each row's split, and `writing` saves results.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .batch import Batch as Batch
from .in_memory import convert as convert
from .writing.restoring import restore as restore
from .writing.results import Result as Result
from .writing.results import write_results as write_results
from .writing.results import write_rows as write_rows

if TYPE_CHECKING:
    from .batching.inputs import data_files as data_files
    from .digests import check_unchanged as check_unchanged
    from .digests import digest as digest
    from .schema_inference.description import describe as describe
    from .schema_inference.inspection import inspect as inspect
    from .schema_inference.served_schema import describe_as as describe_as
    from .schema_inference.served_schema import named_columns as named_columns
    from .scoring_data import read as read
    from .scoring_data import read_scoring_shard as read_scoring_shard
    from .scoring_data import scoring_shards as scoring_shards
    from .sharding import Shard as Shard
    from .sources.listing import input_files as input_files
    from .training_data import TrainingShard as TrainingShard
    from .training_data import read_training_shard as read_training_shard
    from .training_data import training_shards as training_shards

# These need Arrow and Pillow, so they are imported on first use. A client that only converts
# arrays then starts without either.
_MODULE_OF = {
    "Shard": "sharding",
    "TrainingShard": "training_data",
    "check_unchanged": "digests",
    "data_files": "batching.inputs",
    "describe": "schema_inference.description",
    "describe_as": "schema_inference.served_schema",
    "digest": "digests",
    "input_files": "sources.listing",
    "inspect": "schema_inference.inspection",
    "named_columns": "schema_inference.served_schema",
    "read": "scoring_data",
    "read_scoring_shard": "scoring_data",
    "read_training_shard": "training_data",
    "scoring_shards": "scoring_data",
    "training_shards": "training_data",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)
