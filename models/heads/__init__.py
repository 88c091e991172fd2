"""What turns a trained autoencoder into hashes and anomaly scores."""

from .heads import Heads, fit_heads

__all__ = ["Heads", "fit_heads"]
