"""Reads users' files into typed batches, and writes results back. Nothing here uses TensorFlow."""

from importlib import import_module
from typing import Any

from .batch import Batch as Batch
from .in_memory import convert as convert
from .writing.restoring import restore as restore
from .writing.results import Result as Result
from .writing.results import write_results as write_results
from .writing.results import write_rows as write_rows

# These need Arrow and Pillow, so they are imported on first use. A client that only converts
# arrays then starts without either.
_MODULE_OF = {
    "Shard": "sources.sharding",
    "TrainingShard": "batching.training",
    "check_unchanged": "digests",
    "data_files": "sources.inputs",
    "describe": "schema_inference.description",
    "describe_as": "schema_inference.served_schema",
    "digest": "digests",
    "input_files": "sources.listing",
    "inspect": "schema_inference.inspection",
    "named_columns": "schema_inference.served_schema",
    "read": "scoring",
    "read_scoring_shard": "scoring",
    "read_piece": "batching.training",
    "scoring_shards": "scoring",
    "training_shards": "batching.training",
}
_RENAMED = {
    "Piece": "Shard",
    "TrainingPiece": "TrainingShard",
    "pieces": "training_shards",
    "read_training_shard": "read_piece",
    "scoring_pieces": "scoring_shards",
    "read_scoring_piece": "read_scoring_shard",
}


def __getattr__(name: str) -> Any:
    name = _RENAMED.get(name, name)
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)
