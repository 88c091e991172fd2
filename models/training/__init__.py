"""Training: a plan, a compiled loop, and the checkpoint that validates best."""

from .trainer import Progress, Trained, train, untrained

__all__ = ["Progress", "Trained", "train", "untrained"]
