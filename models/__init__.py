"""Autoencoders and their training, in Keras 3.

It exports `build_for`, `train`, `work` and the whole plugin interface, which `api` lists. Each name
is imported on first use, so that `baselines` and `measures` load without Keras.
"""

from importlib import import_module, util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import *  # noqa: F403
    from .building import build_for  # noqa: F401
    from .training import Progress, Trained, train  # noqa: F401
    from .training.distributed.workers import work  # noqa: F401

_MODULES = {
    "build_for": ".building",
    "train": ".training",
    "Progress": ".training",
    "Trained": ".training",
    "work": ".training.distributed.workers",
}


def __getattr__(name: str) -> Any:
    if name == "__all__":
        plugin_interface = vars(import_module(".api", __name__))
        return [*_MODULES, *(name for name in plugin_interface if not name.startswith("_"))]
    if name.startswith("_") or util.find_spec(f".{name}", __name__):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES.get(name, ".api"), __name__), name)
