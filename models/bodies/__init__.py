"""The body slot: the networks between a row and its code."""

from ..registry import Registry
from .base import Body, Branch, Stage
from .randnet import RandNet
from .stack import BRANCHES, Stack

BODIES: Registry[Body] = Registry("body", {"stack": Stack, "randnet": RandNet})

__all__ = ["BODIES", "BRANCHES", "Body", "Branch", "Stage"]
