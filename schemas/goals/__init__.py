"""What a model is for. A goal sets the defaults, the gate's measure and the report's panel.

No file outside this folder tests a goal's name. To add a goal, subclass `Goal` in a file of its
own, and list it in `GOALS`.
"""

from ..errors import InputError
from .base import Goal
from .denoise import Denoise
from .detect import Detect
from .encode import Encode
from .generate import Generate
from .hash import Hash
from .impute import Impute
from .monitor import Monitor
from .visualize import Visualize

__all__ = ["DEFAULT_GOAL", "GOALS", "Goal", "checked_goal"]

GOALS: dict[str, Goal] = {
    "encode": Encode(),
    "hash": Hash(),
    "detect": Detect(),
    "monitor": Monitor(),
    "impute": Impute(),
    "denoise": Denoise(),
    "generate": Generate(),
    "visualize": Visualize(),
}
DEFAULT_GOAL = "encode"


def checked_goal(name: str) -> str:
    """Returns the name if a goal has it, and else raises an `InputError` that lists the goals."""
    if name not in GOALS:
        raise InputError(f"There is no goal {name!r}. Choose from {', '.join(GOALS)}.")
    return name
