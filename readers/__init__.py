"""Users' files to typed batches, and results back to files. Nothing here imports TensorFlow.

Each name is imported on first use, so that a client which only converts arrays loads neither
Arrow nor pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .batch import Batch as Batch
    from .description import describe as describe
    from .digests import check_unchanged as check_unchanged
    from .digests import digest as digest
    from .inheriting import describe_as as describe_as
    from .inheriting import named_columns as named_columns
    from .inspection import inspect as inspect
    from .listing import input_files as input_files
    from .memory import convert as convert
    from .restoring import restore as restore
    from .scoring import read as read
    from .scoring import read_scoring_piece as read_scoring_piece
    from .scoring import scoring_pieces as scoring_pieces
    from .sources import Piece as Piece
    from .training import TrainingPiece as TrainingPiece
    from .training import pieces as pieces
    from .training import read_piece as read_piece
    from .writing import Result as Result
    from .writing import write_results as write_results
    from .writing import write_rows as write_rows

_MODULES = {
    "Batch": "batch",
    "describe": "description",
    "check_unchanged": "digests",
    "digest": "digests",
    "describe_as": "inheriting",
    "named_columns": "inheriting",
    "inspect": "inspection",
    "convert": "memory",
    "restore": "restoring",
    "read": "scoring",
    "read_scoring_piece": "scoring",
    "scoring_pieces": "scoring",
    "Piece": "sources",
    "TrainingPiece": "training",
    "input_files": "listing",
    "pieces": "training",
    "read_piece": "training",
    "Result": "writing",
    "write_results": "writing",
    "write_rows": "writing",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
