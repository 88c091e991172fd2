"""Short codes from which rows can be reconstructed."""

from .base import Goal


class Encode(Goal):
    """Codes of a size that suits the data, gated by reconstruction error against PCA."""

    conv_budget = 1.4
    augments_images = True


class Visualize(Goal):
    """Codes of two numbers, to be drawn as a map."""

    code_size = 2
