"""The loss slot: what the decoder's outputs mean, and what a miss costs."""

from .base import Loss
from .likelihoods import CrossEntropy, Gaussian
from .residuals import Correntropy, Hinge, Squared

LOSSES: dict[str, type[Loss]] = {
    "squared": Squared,
    "gaussian": Gaussian,
    "cross_entropy": CrossEntropy,
    "correntropy": Correntropy,
    "hinge": Hinge,
}

__all__ = ["LOSSES", "Loss"]
