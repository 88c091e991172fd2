"""Users' files to typed batches, and results back to files. Nothing here imports TensorFlow.

Each name is imported on first use, so that a client which only converts arrays loads neither
Arrow nor pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .batch import Batch as Batch
    from .batching.scoring import read as read
    from .batching.scoring import read_scoring_piece as read_scoring_piece
    from .batching.scoring import scoring_pieces as scoring_pieces
    from .batching.training import TrainingPiece as TrainingPiece
    from .batching.training import pieces as pieces
    from .batching.training import read_piece as read_piece
    from .describing.description import describe as describe
    from .describing.inheriting import describe_as as describe_as
    from .describing.inheriting import named_columns as named_columns
    from .describing.inspection import inspect as inspect
    from .sources.digests import check_unchanged as check_unchanged
    from .sources.digests import digest as digest
    from .sources.listing import input_files as input_files
    from .sources.memory import convert as convert
    from .sources.sharding import Piece as Piece
    from .writing.restoring import restore as restore
    from .writing.results import Result as Result
    from .writing.results import write_results as write_results
    from .writing.results import write_rows as write_rows

_MODULES = {
    "Batch": "batch",
    "describe": "describing.description",
    "check_unchanged": "sources.digests",
    "digest": "sources.digests",
    "describe_as": "describing.inheriting",
    "named_columns": "describing.inheriting",
    "inspect": "describing.inspection",
    "convert": "sources.memory",
    "restore": "writing.restoring",
    "read": "batching.scoring",
    "read_scoring_piece": "batching.scoring",
    "scoring_pieces": "batching.scoring",
    "Piece": "sources.sharding",
    "TrainingPiece": "batching.training",
    "input_files": "sources.listing",
    "pieces": "batching.training",
    "read_piece": "batching.training",
    "Result": "writing.results",
    "write_results": "writing.results",
    "write_rows": "writing.results",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
