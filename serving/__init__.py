"""Using a pushed model: in this process, on a server, or through an index of its hashes.

Importing this loads no TensorFlow. Only `load` and an `Index` do.
"""

from typing import TYPE_CHECKING, Any

from ..readers.drift import DriftWarning
from ..readers.series.windows import GapWarning
from .client import Client
from .local import load
from .model import Model
from .monitoring.answers import WarmUpWarning
from .monitoring.fleet import NewVersionWarning
from .monitoring.monitor import Monitor
from .search.searcher import EmptyQueryWarning

if TYPE_CHECKING:
    from .search.index import Index

__all__ = [
    "Client",
    "DriftWarning",
    "EmptyQueryWarning",
    "GapWarning",
    "Index",
    "Model",
    "Monitor",
    "NewVersionWarning",
    "WarmUpWarning",
    "load",
]


def __getattr__(name: str) -> Any:
    if name != "Index":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .search.index import Index  # A client has no need of Faiss.

    return Index
