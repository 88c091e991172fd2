"""The body slot: the networks between a row and its code."""

from ..contrib.dual import Dual
from ..contrib.gated import Gated
from ..contrib.pixelgan import Pixel
from ..contrib.randnet import RandNet
from ..contrib.recursive import Recursive
from ..contrib.tree import Trees
from ..registry import Registry
from .base import Body, Branch, Stage
from .projected import Projected
from .stack import BRANCHES, Stack

BODIES: Registry[Body] = Registry(
    "body",
    {
        "stack": Stack,
        "randnet": RandNet,
        "projected": Projected,
        "tree": Trees,
        "gated": Gated,
        "recursive": Recursive,
        "dual": Dual,
        "pixel": Pixel,
    },
)

__all__ = ["BODIES", "BRANCHES", "Body", "Branch", "Recursive", "Stage"]
