"""The masked autoencoder, which gives each cell of a table a distribution given the others."""

from .masked import CellPredictions, MaskedAutoencoder
from .training import can_model_cells, train_masked

__all__ = ["CellPredictions", "MaskedAutoencoder", "can_model_cells", "train_masked"]
