"""The code slot: what kind of numbers lie between the encoder and the decoder."""

from ..contrib.symmetric import Symmetric
from .adversarial import Adversarial
from .base import Code
from .binary import Binary
from .plain import Plain
from .variational import Variational

CODES: dict[str, type[Code]] = {
    "plain": Plain,
    "binary": Binary,
    "variational": Variational,
    "adversarial": Adversarial,
    "symmetric": Symmetric,
}

__all__ = ["CODES", "Code", "Variational"]
