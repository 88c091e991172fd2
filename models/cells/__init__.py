"""The masked autoencoder, which gives each cell of a table a distribution given the others."""

from .masked import MaskedAutoencoder
from .training import fresh_surprise, needs_masked, train_masked

__all__ = ["MaskedAutoencoder", "fresh_surprise", "needs_masked", "train_masked"]
