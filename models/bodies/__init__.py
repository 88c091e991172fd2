"""The body slot: the networks between a row and its code."""

from ..registry import Registry
from .base import Body, Branch, Stage
from .projected import Projected
from .stack import BRANCHES, Stack

BODIES: Registry[Body] = Registry(
    "body",
    {
        "stack": Stack,
        "randnet": ".contrib.randnet:RandNet",
        "projected": Projected,
        "tree": ".contrib.tree:Trees",
        "gated": ".contrib.gated:Gated",
        "recursive": ".contrib.recursive:Recursive",
        "dual": ".contrib.dual:Dual",
        "pixel": ".contrib.pixelgan:Pixel",
    },
)

__all__ = ["BODIES", "BRANCHES", "Body", "Branch", "Stage"]
