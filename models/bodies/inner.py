"""The stock dense layers, as a part of another body."""

from ...schemas.blocks import Block
from ...schemas.slots.settings import BodySettings
from .stack import Stack


def inner_stack(width: int, settings: BodySettings, code_size: int, outputs: int) -> Stack:
    """From `width` numbers to the code and back, through the hidden layers of `settings`."""
    return Stack(
        [Block(name="inner", kind="numbers", shape=(width,))], settings, code_size, outputs
    )
