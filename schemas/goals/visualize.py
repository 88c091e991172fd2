"""A map of the rows."""

from .base import Goal


class Visualize(Goal):
    """Codes of two numbers, gated by reconstruction error against PCA's first two components."""

    code_size = 2
