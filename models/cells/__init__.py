"""The masked autoencoder, which gives each cell of a table a distribution given the others."""

from .masked import CellPredictions, MaskedAutoencoder
from .training import needs_masked, train_masked

__all__ = ["CellPredictions", "MaskedAutoencoder", "needs_masked", "train_masked"]
