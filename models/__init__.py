"""Autoencoders and their training, in Keras 3.

Keras is imported only when one of the names below is, so `baselines` and `measures` load quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .autoencoder import Autoencoder
    from .bodies import BODIES, Body
    from .building import build_for
    from .penalties import PENALTIES, Penalty
    from .training import Progress, Trained, train
    from .training.distributed.workers import work

__all__ = [
    "BODIES",
    "PENALTIES",
    "Autoencoder",
    "Body",
    "Penalty",
    "Progress",
    "Trained",
    "build_for",
    "train",
    "work",
]

_HOMES = {
    "autoencoder": ["Autoencoder"],
    "bodies": ["BODIES", "Body"],
    "building": ["build_for"],
    "penalties": ["PENALTIES", "Penalty"],
    "training": ["Progress", "Trained", "train"],
    "training.distributed.workers": ["work"],
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{home}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
