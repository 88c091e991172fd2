"""Short codes from which rows can be reconstructed."""

from .base import Goal


class Encode(Goal):
    """Codes of a size that suits the data, gated by reconstruction error against PCA."""

    conv_budget = 1.4
    augments_images = True
