"""The code slot: what kind of numbers lie between the encoder and the decoder."""

from ..registry import Registry
from .adversarial import Adversarial
from .base import Code
from .binary import Binary
from .plain import Plain
from .variational import Variational

CODES: Registry[Code] = Registry(
    "code",
    {
        "plain": Plain,
        "binary": Binary,
        "variational": Variational,
        "adversarial": Adversarial,
        "symmetric": ".contrib.symmetric:Symmetric",
    },
)

__all__ = ["CODES", "Code", "Variational"]
