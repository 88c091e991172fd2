"""The masked autoencoder, which gives each cell of a table a distribution given the others."""

from .masked import MaskedAutoencoder
from .training import needs_masked, train_masked

__all__ = ["MaskedAutoencoder", "needs_masked", "train_masked"]
