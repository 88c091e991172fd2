"""The penalty slot: any number of further terms."""

from ..registry import Registry
from .base import Penalty
from .contraction import Contraction
from .neighbours import Laplacian, Neighbours
from .pairs import Relations, Stress
from .sparsity import Sparsity
from .weight_decay import WeightDecay

PENALTIES: Registry[Penalty] = Registry(
    "penalty",
    {
        "weight_decay": WeightDecay,
        "sparsity": Sparsity,
        "contraction": Contraction,
        "stress": Stress,
        "relations": Relations,
        "laplacian": Laplacian,
        "neighbours": Neighbours,
    },
)

__all__ = ["PENALTIES", "Penalty"]
